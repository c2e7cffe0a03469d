#pragma once

#include "driver/budget.h"
#include "engines/walk/address_table.h"
#include "jvmti/handles.h"
#include "jvmti/walk.h"
#include "steps/class_table.h"
#include "steps/findings.h"

namespace heapcensus {

struct GraphCost {
  Millis pause;
  std::uint64_t memory_bytes = 0;
};

GraphCost EstimateGraphCost(std::uint64_t objects, bool by_address);

/// The jvmti engine: records the graph inside a pause, then analyses it in this process. `addresses` may
/// be null. `handles` are JNI references to the task's subjects. The walk gives up in time to leave `spare`
/// of the pause budget.
Attempt GraphCensus(Jvm jvm, const Task& task, std::span<void* const> handles, const AddressSource* addresses,
                    Budget& budget, Millis spare, const WalkGuard& guard);

}  // namespace heapcensus
