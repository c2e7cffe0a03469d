#pragma once

#include <cstddef>
#include <vector>

#include "agent/core/delivery.h"
#include "agent/core/records.h"
#include "agent/core/trigger_registry.h"
#include "agent/core/worker.h"
#include "driver/inquirer.h"

namespace heapcensus::agent {

inline constexpr const char* kShuttingDown = "the JVM is shutting down";

/// What the agent's requests and triggers share. Nothing in it needs a JVM.
///
/// Locks are taken in this order: the inquirer's turn, which is held from the start of a report until it is
/// written; the registry's lock on changes; the delivery's. All others are held briefly, and never during a
/// call into the JVM.
struct Desk {
  explicit Desk(Inquirer& its_inquirer) : inquirer(its_inquirer) {}

  /// Writes the cache out, oldest first, and returns how many reports it had.
  std::size_t FlushCache() {
    const std::vector<History::Entry> entries = records.TakeCached();
    delivery.Deliver(entries);
    return entries.size();
  }

  Inquirer& inquirer;
  /// Cancelled when the JVM is about to end. Only its last reports, at exit and out of memory, go on.
  Cancellation routine{&inquirer.stopping()};
  TriggerRegistry triggers;
  Records records;
  Delivery delivery;
  Worker worker{routine};
};

}  // namespace heapcensus::agent
