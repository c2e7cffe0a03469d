#pragma once

#include <cstdint>

#include "analysis/leaks/suspects.h"
#include "heapcensus/holders.h"

namespace heapcensus {

/// The suspect as a report has it, with its summary in plain sentences.
Suspect SuspectOf(const SuspectFacts& facts, std::uint64_t heap_bytes);

}  // namespace heapcensus
