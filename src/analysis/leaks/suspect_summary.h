#pragma once

#include "heapcensus/holders.h"

namespace heapcensus {

struct SuspectContext {
  std::uint64_t heap_bytes = 0;
  bool one_way = true;  ///< The path stands for nearly all of the suspect's bytes.
  std::uint64_t loaders_inside = 0;
  std::uint64_t class_copies = 0;  ///< Of the class whose static field holds it.
  /// The application's own objects that retain most of it; none if the count is 0.
  std::uint64_t element_count = 0;
  std::string element_class;
};

/// The root and the field that a sentence would blame.
std::string HolderText(const RootPath& path);

/// The suspect in a plain sentence.
std::string Summarise(const Suspect& suspect, const SuspectContext& context);

}  // namespace heapcensus
