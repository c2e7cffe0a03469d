// Paths as the analysis knows them. A report has them as text, in a RootPath.

#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "analysis/labels.h"
#include "graph/heap_graph.h"

namespace heapcensus {

/// Something of the heap's contents that tells an object from others.
struct Identifier {
  std::string name;  ///< The fields that lead to it; empty for the object's own value.
  std::string value;
  bool is_text = false;
  bool is_far = false;  ///< Of an object that this one merely has, such as its statistics.
  /// Of a collection's keys or elements: a value that most of them have, or an example of a part in which
  /// they differ.
  enum class Scope : std::uint8_t { kObject, kInMost, kInOne } scope = Scope::kObject;
};

inline constexpr std::string_view kKeyPrefix = "key prefix";

/// One reference, and the object that it leads to.
struct Hop {
  Link link;
  Type type;
  std::vector<Link> repeats = {};  ///< These lead on, any number of times, to another object of that type.
  std::vector<Identifier> values = {};
  std::uint64_t id = 0;  ///< Of one such object, if the heap has identifiers.
};

/// Where a path starts.
struct Origin {
  enum class Kind : std::uint8_t { kStatic, kStack, kRoot };

  Kind kind = Kind::kStatic;
  RootKind root = RootKind::kJvm;  ///< For kRoot.

  bool is_thread() const { return kind == Kind::kRoot && root == RootKind::kThread; }
  auto operator<=>(const Origin&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm.
};

struct Route {
  Origin origin;
  std::string method;                ///< For a stack, where it is known.
  std::vector<std::string> threads;  ///< The first few names.
  std::uint64_t thread_count = 0;
  bool more_threads = false;  ///< The count is from a sample.
  bool soft = false;
  std::vector<Hop> hops;  ///< Never empty. The first has no link, unless that is a static field.
};

/// The objects whose paths have one shape.
struct HeldRoute {
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  Route route;
  std::vector<Node> tracked = {};  ///< Among what they retain.
};

struct Routes {
  std::uint64_t count = 0;  ///< This and the next two cover the routes that are not listed too.
  std::uint64_t bytes = 0;
  std::uint64_t route_count = 0;
  std::vector<HeldRoute> listed;  ///< Most bytes first.
};

/// Whether two routes are the same, their threads aside.
inline bool SameShape(const Route& a, const Route& b) {
  return a.origin == b.origin && a.method == b.method &&
         std::ranges::equal(a.hops, b.hops,
                            [](const Hop& x, const Hop& y) { return x.link == y.link && x.type == y.type; });
}

/// Where an object on a path stands among the collections on it.
enum class Place : std::uint8_t {
  kOutside,
  kInner,  ///< A table, a node, a segment, or a collection that another wraps.
  kKey,    ///< These three are what a collection holds for its user.
  kValue,
  kElement,
};

/// One for each hop.
std::vector<Place> PlacesOf(std::span<const Hop> hops);

}  // namespace heapcensus
