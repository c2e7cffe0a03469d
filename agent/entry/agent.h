#pragma once

#include <memory>
#include <string>
#include <vector>

#include "agent/entry/control.h"
#include "agent/hooks/method_hooks.h"
#include "agent/triggers/allocation_sampler.h"
#include "agent/triggers/container_trigger.h"
#include "agent/triggers/interval_trigger.h"
#include "agent/triggers/oom_trigger.h"
#include "agent/triggers/signal_trigger.h"
#include "agent/triggers/threshold_trigger.h"

namespace heapcensus::agent {

/// Owns all that the agent keeps. Its calls throw a Failure.
class Agent {
 public:
  /// It is never destroyed, since the JVM's threads run on while the process exits.
  static Agent& Of(JavaVM& vm);

  /// For -agentpath, which may be given several times.
  void Launch(const std::string& text);

  /// For an attach. A request that runs now does so on the JVM's attach thread, since a thread of our own
  /// would need room in the heap.
  void Attach(const std::string& text);

  /// Takes a request to a running JVM: arms it and answers with the status, or else runs it now.
  std::vector<Report> Serve(const Request& request, const std::string& text, const Caller& caller);

  Inspector& inspector() { return inspector_; }

 private:
  explicit Agent(JavaVM& vm);

  void OnStart();
  void OnShutdown();
  void ArmTriggers(const std::shared_ptr<ArmedRequest>& armed);

  JavaVM& vm_;
  Inspector& inspector_;
  AgentContext context_{inspector_};
  SignalTrigger signals_{vm_, context_};
  OutOfMemoryTrigger out_of_memory_{vm_, inspector_, context_};
  ThresholdTrigger threshold_{vm_, context_};
  ContainerTrigger container_{vm_, context_};
  IntervalTrigger interval_{context_};
  AllocationSampler sampler_{vm_, context_};
  MethodHooks hooks_{vm_, context_};
  Control control_;
  jvmtiEnv* life_events_ = nullptr;
  std::vector<std::shared_ptr<ArmedRequest>> launched_;  // Until the JVM has started.
};

}  // namespace heapcensus::agent
