#pragma once

#include "agent/armory.h"

namespace heapcensus::agent {

/// The time runs from now, and then from the end of each report, so reports never come back to back.
void ArmInterval(const std::shared_ptr<Arming>& arming);

}  // namespace heapcensus::agent
