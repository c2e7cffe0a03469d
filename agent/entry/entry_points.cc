#include "agent/core/diagnosed.h"
#include "agent/entry/agent.h"

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter)

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM* vm, char* options, void* /*reserved*/) {
  namespace agent = heapcensus::agent;
  return agent::Diagnosed([&] { agent::Agent::Of(*vm).Launch(options == nullptr ? "" : options); });
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM* vm, char* options, void* /*reserved*/) {
  namespace agent = heapcensus::agent;
  return agent::Diagnosed([&] { agent::Agent::Of(*vm).Attach(options == nullptr ? "" : options); });
}

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM* vm, void* /*reserved*/) {
  namespace agent = heapcensus::agent;
  return agent::Diagnosed([&] { agent::Agent::Of(*vm); }) == 0 ? JNI_VERSION_1_8 : JNI_ERR;
}

// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)
