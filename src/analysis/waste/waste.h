#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/live_heap.h"
#include "analysis/paths/route.h"

namespace heapcensus {

enum class WasteKind : std::uint8_t {
  kDuplicateStrings,
  kDuplicateArrays,
  kEmptyCollections,
  kOversizedCollections,
  kBoxedNumbers,
  kSparseArrays
};

/// Sums over the objects of one class, under one field, that are wasteful in one way.
struct WasteTally {
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  std::uint64_t entries = 0;  ///< This and the next are of collections.
  std::uint64_t room = 0;
  std::uint64_t untouched = 0;  ///< Collections that were never used, or arrays that are all zero.
  std::uint64_t scattered = 0;
  std::uint64_t shared = 0;  ///< Copies that have other references to them too.
};

struct WasteFacts {
  WasteKind kind = WasteKind::kDuplicateStrings;
  FieldName field;
  std::string class_name;
  std::string inside;  ///< The JDK's class that they are part of, if that is no collection.
  bool is_in_collection = false;
  std::uint64_t examined = 0;
  WasteTally tally;
  std::optional<Route> route;
  std::vector<Identifier> values;
};

struct WasteFound {
  std::vector<WasteFacts> listed;  ///< Most bytes first.
  Tally total;                     ///< Of all findings.
};

struct WasteRules {
  std::uint64_t spare_bytes = 0;
  bool has_contents = false;  ///< Without them, copies and zeros cannot be told.
  bool shows_values = false;
};

/// Every object counts for one field, the nearest above it that is no part of a collection, and for one kind.
WasteFound FindWaste(LiveHeap& live, const ObjectModel& model, const WasteRules& rules, std::size_t listed);

/// What the live objects would shrink by under a switch of the JVM. Nothing where it has none to turn on.
struct SwitchSavings {
  std::optional<std::uint64_t> compact_headers;
  std::optional<std::uint64_t> narrow_references;
};

SwitchSavings FindSwitchSavings(const LiveHeap& live, const ObjectModel& model);

}  // namespace heapcensus
