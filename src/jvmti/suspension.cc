#include "jvmti/suspension.h"

#include <utility>

namespace heapcensus {

Suspension::Suspension(Jvm jvm, LocalFrame& frame) : env_(NewEnv(jvm.vm)) {
  jvmtiCapabilities capabilities{};
  capabilities.can_suspend = 1;
  if (env_->AddCapabilities(&capabilities) != JVMTI_ERROR_NONE) return;
  jthread self = nullptr;
  Check(env_->GetCurrentThread(&self), "GetCurrentThread");
  const std::vector<jthread> all = AllThreads(*env_, frame);
  std::vector<jthread> others;
  for (jthread thread : all) {
    if (jvm.jni.IsSameObject(thread, self) == JNI_FALSE) others.push_back(thread);
  }
  if (others.size() == all.size()) return;
  results_.resize(others.size());
  Check(env_->SuspendThreadList(static_cast<jint>(others.size()), others.data(), results_.data()),
        "SuspendThreadList");
  threads_ = std::move(others);
}

// A thread that has ended, or was not suspended, only gets an error in `results_`.
Suspension::~Suspension() {
  if (!threads_.empty())
    env_->ResumeThreadList(static_cast<jint>(threads_.size()), threads_.data(), results_.data());
}

}  // namespace heapcensus
