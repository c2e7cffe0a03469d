#pragma once

#include "analysis/waste/regions.h"
#include "heapcensus/report.h"
#include "native/block_owners.h"

namespace heapcensus {

/// With its summary and its remedy if it `is_large`.
NativeOwner OwnerOf(const native::BlockOwners::Owner& owner, std::uint64_t objects, bool is_large);

RegionWaste WasteOf(const RegionLoss& loss, const LiveHeap& live);

}  // namespace heapcensus
