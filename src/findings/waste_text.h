#pragma once

#include "analysis/waste/waste.h"
#include "findings/object_steps.h"

namespace heapcensus {

Keeper KeepWaste(LiveObjects& live, Searches& searches, const Request& request, const WasteRules& rules);

}  // namespace heapcensus
