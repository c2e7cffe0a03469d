#pragma once

#include "heapcensus/holders.h"

namespace heapcensus {

struct SuspectContext {
  std::uint64_t heap_bytes = 0;
  bool one_way = true;  ///< The path stands for nearly all of the suspect's bytes.
  std::uint64_t loaders_inside = 0;
};

/// The suspect in a plain sentence.
std::string Summarise(const Suspect& suspect, const SuspectContext& context);

}  // namespace heapcensus
