#pragma once

#include <map>

#include "analysis/classes/field_table.h"

namespace heapcensus {

/// For each class, how many of its instances each field holds. A field holds what it refers to, and all that
/// is in the collections and arrays there. An object counts for the first field that leads to it, but not for
/// one of its own parts that refers back.
std::vector<std::map<FieldTable::Index, std::uint64_t>> CountHolders(LiveHeap& live, FieldTable& fields);

}  // namespace heapcensus
