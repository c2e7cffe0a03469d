#include "agent/jvm/events.h"

namespace heapcensus::agent {

jvmtiEnv& NewEventEnv(JavaVM& vm, void* owner, const jvmtiEventCallbacks& callbacks,
                      const jvmtiCapabilities& capabilities) {
  OwnedEnv env = NewEnv(vm);
  Check(env->AddCapabilities(&capabilities), "a trigger's capabilities");
  Check(env->SetEnvironmentLocalStorage(owner), "SetEnvironmentLocalStorage");
  Check(env->SetEventCallbacks(&callbacks, sizeof callbacks), "SetEventCallbacks");
  return *env.release();
}

void SetEvent(jvmtiEnv& env, jvmtiEvent event, bool enabled, jthread thread) {
  Check(env.SetEventNotificationMode(enabled ? JVMTI_ENABLE : JVMTI_DISABLE, event, thread),
        "SetEventNotificationMode");
}

}  // namespace heapcensus::agent
