#pragma once

#include <jvmti.h>

namespace heapcensus::agent {

/// A lasting environment with these callbacks and capabilities, and no event enabled. Each trigger has its
/// own, made when it is first armed, so an idle agent costs the application nothing.
jvmtiEnv& NewEventEnv(JavaVM& vm, const jvmtiEventCallbacks& callbacks,
                      const jvmtiCapabilities& capabilities = {});

/// For one thread, or for all.
void SetEvent(jvmtiEnv& env, jvmtiEvent event, bool enabled, jthread thread = nullptr);

}  // namespace heapcensus::agent
