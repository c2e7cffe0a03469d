#pragma once

#include <atomic>
#include <memory>

#include "agent/requests/agent_context.h"

namespace heapcensus::agent {

/// The time runs from arming, and then from the end of each report, so reports never come back to back.
class IntervalTrigger {
 public:
  explicit IntervalTrigger(AgentContext& context);

  void Arm(const std::shared_ptr<ArmedRequest>& armed);

 private:
  Millis FireIfDue();

  AgentContext& context_;
  std::atomic<Clock::time_point> waiting_since_{};
};

}  // namespace heapcensus::agent
