#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>

#include "agent/requests/agent_context.h"
#include "hotspot/gauges.h"
#include "jvmti/gc_counter.h"
#include "jvmti/jvm_facts.h"

namespace heapcensus::agent {

/// Watches the heap in use after each collection, from a thread of its own: while the worker makes a report,
/// the application fills the heap again, and a late look would raise a false alarm.
class ThresholdTrigger {
 public:
  ThresholdTrigger(JavaVM& vm, AgentContext& context) : vm_(vm), context_(context) {}

  /// Throws a Failure if this JVM can never reach it.
  void Check(Threshold threshold) const;

  /// The worker must run.
  void Arm(const std::shared_ptr<ArmedRequest>& armed);

 private:
  void Start();
  void Enable(bool enabled);
  void Step(Jvm jvm);
  void Judge(const std::shared_ptr<ArmedRequest>& armed, HeapUsage heap);

  JavaVM& vm_;
  AgentContext& context_;
  std::atomic<jvmtiEnv*> env_ = nullptr;
  std::optional<Doorbell> bell_;
  hotspot::Gauges gauges_;
  /// The heap in use when the last pause ended, or 0. Even the watching thread may look too late.
  std::atomic<std::uint64_t> bytes_after_pause_ = 0;
  std::atomic<bool> paused_ = false;
  std::atomic<bool> waiting_ = false;
  // The watching thread alone uses the rest.
  std::optional<GcCounter> counter_;
  std::optional<std::int64_t> count_;
  bool polling_ = false;
  std::shared_ptr<ArmedRequest> watched_;
  bool above_ = false;
  std::weak_ptr<ArmedRequest> reported_;
  Clock::time_point last_report_;
};

}  // namespace heapcensus::agent
