#pragma once

#include "jvmti/handles.h"

namespace heapcensus::agent {

/// A lasting environment with these callbacks and capabilities, and no event enabled. Each trigger has its
/// own, made when it is first armed, so an idle agent costs the application nothing. Callbacks find `owner`
/// with OwnerOf.
jvmtiEnv& NewEventEnv(JavaVM& vm, void* owner, const jvmtiEventCallbacks& callbacks,
                      const jvmtiCapabilities& capabilities = {});

/// Allowed in any callback.
template <class Owner>
Owner& OwnerOf(jvmtiEnv* env) {
  void* owner = nullptr;
  Check(env->GetEnvironmentLocalStorage(&owner), "GetEnvironmentLocalStorage");
  return *static_cast<Owner*>(owner);
}

/// For one thread, or for all.
void SetEvent(jvmtiEnv& env, jvmtiEvent event, bool enabled, jthread thread = nullptr);

}  // namespace heapcensus::agent
