#pragma once

#include <vector>

#include "heapcensus/report.h"

namespace heapcensus {

/// The fields whose retained sizes grew, the likeliest cause first. Of fields that grew together, this keeps
/// the one where the memory piles up: not those that only lead to it, nor those of the objects that pile up.
std::vector<FieldRow> GrownFields(const FieldSizes& before, const FieldSizes& now);

/// All fields that grew, each below the smallest of those that retain it, with its growth as its size.
Retainer GrowthTree(const FieldSizes& before, const FieldSizes& now, std::uint64_t total_bytes);

/// What a tree of retainers tells about fields, for reports that have no sizes of fields.
FieldSizes FieldsIn(const Retainer& tree);

}  // namespace heapcensus
