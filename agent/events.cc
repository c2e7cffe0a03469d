#include "agent/events.h"

#include "jvmti/handles.h"

namespace heapcensus::agent {

jvmtiEnv& NewEventEnv(JavaVM& vm, const jvmtiEventCallbacks& callbacks,
                      const jvmtiCapabilities& capabilities) {
  OwnedEnv env = NewEnv(vm);
  Check(env->AddCapabilities(&capabilities), "a trigger's capabilities");
  Check(env->SetEventCallbacks(&callbacks, sizeof callbacks), "SetEventCallbacks");
  return *env.release();
}

void SetEvent(jvmtiEnv& env, jvmtiEvent event, bool enabled, jthread thread) {
  Check(env.SetEventNotificationMode(enabled ? JVMTI_ENABLE : JVMTI_DISABLE, event, thread),
        "SetEventNotificationMode");
}

}  // namespace heapcensus::agent
