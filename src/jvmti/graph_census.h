#pragma once

#include "analysis/class_table.h"
#include "analysis/outcome.h"
#include "jvmti/address_table.h"
#include "jvmti/handles.h"
#include "system/budget.h"

namespace heapcensus {

struct GraphCost {
  Millis pause;
  std::uint64_t memory_bytes = 0;
};

GraphCost EstimateGraphCost(std::uint64_t objects, bool by_address);

/// The jvmti engine: records the graph inside a pause, then analyses it in this process. `addresses` may
/// be null. The walk gives up in time to leave `spare` of the pause budget.
Outcome GraphCensus(Jvm jvm, const Question& question, const AddressSource* addresses, Budget& budget,
                    Millis spare);

}  // namespace heapcensus
