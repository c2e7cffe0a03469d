#pragma once

#include <string_view>

#include "heapcensus/report.h"

namespace heapcensus {

/// Such a report comes because memory is short.
inline bool IsAlarm(Trigger trigger) {
  return trigger == Trigger::kOom || trigger == Trigger::kThreshold || trigger == Trigger::kContainer;
}

/// Says what is wrong, in a report that calls for that, from its figures and its cause. docs/memory.md has
/// the rules.
void AddDiagnoses(Report& report);

/// `collector` is empty if it is not known.
Diagnosis DiagnosisOf(const RegionWaste& waste, std::string_view collector);

}  // namespace heapcensus
