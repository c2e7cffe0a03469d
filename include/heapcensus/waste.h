#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "heapcensus/holders.h"

namespace heapcensus {

// The parts of a report that say what could be freed without a leak. docs/waste.md defines them.

/// The objects of one class, under one field, that are wasteful in one way.
struct WasteRow {
  /// `duplicate_strings`, `duplicate_arrays`, `empty_collections`, `oversized_collections`, `boxed_numbers`
  /// or `sparse_arrays`.
  std::string kind;
  std::string field;  ///< `com.acme.Customer.tags`, or `local variables of Shop.main`.
  std::string class_name;
  std::string inside;  ///< The JDK's class that they are part of, if it is no collection.
  std::uint64_t count = 0;
  std::uint64_t examined = 0;  ///< With those of that class and field that are not wasteful in this way.
  std::uint64_t bytes = 0;     ///< What the remedy would free.
  std::string summary;
  std::string remedy;
  std::optional<RootPath> path;    ///< Through the field of one object that has it.
  std::vector<NamedValue> values;  ///< Some of the strings that have most copies.
};

struct WasteTotals {
  std::uint64_t findings = 0;  ///< This and the next cover those past `top` too.
  std::uint64_t bytes = 0;
  // What a switch of the JVM would save in the heap as it is. Absent where it is on, or cannot be.
  std::optional<std::uint64_t> compact_headers_bytes;
  std::optional<std::uint64_t> compressed_references_bytes;
};

}  // namespace heapcensus
