#pragma once

#include "analysis/waste/waste.h"
#include "heapcensus/process.h"
#include "heapcensus/waste.h"

namespace heapcensus {

WasteRow RowOf(const WasteFacts& facts);

WasteRow RowOf(const RegionWaste& waste);

}  // namespace heapcensus
