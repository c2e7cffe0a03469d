#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "graph/heap_graph.h"

namespace heapcensus {

/// References that a search must not follow, as if the application had cleared them.
class Cuts {
 public:
  /// That field of every instance of the class. With `from`, of that object alone.
  void AddField(ClassId id, Edge edge, Node from = kNoNode) {
    if (id >= classes_.size()) classes_.resize(id + 1);
    classes_[id] = true;
    fields_.emplace(id, edge.kind, edge.field, from);
  }
  /// Every field of its instances.
  void AddClass(ClassId id) { AddField(id, {EdgeKind::kInternal, kAny}); }
  void AddLocalsOf(const std::string& method) { methods_.insert(method); }
  void AddRoot(Node node) { roots_.insert(node); }

  /// Whether BlocksField can be true for its instances.
  bool Concerns(ClassId id) const { return id < classes_.size() && classes_[id]; }
  [[gnu::noinline]] bool BlocksField(ClassId id, Edge edge, Node from) const {
    return fields_.contains({id, EdgeKind::kInternal, kAny, kNoNode}) ||
           fields_.contains({id, edge.kind, edge.field, kNoNode}) ||
           fields_.contains({id, edge.kind, edge.field, from});
  }
  bool BlocksLocalsOf(const std::string& method) const { return methods_.contains(method); }
  bool BlocksRoot(Node node) const { return roots_.contains(node); }

 private:
  static constexpr std::uint32_t kAny = ~std::uint32_t{0};

  std::vector<bool> classes_;
  std::set<std::tuple<ClassId, EdgeKind, std::uint32_t, Node>> fields_;
  std::set<std::string> methods_;
  std::set<Node> roots_;
};

/// Whose local variables a path may start from.
enum class Locals { kNone, kOfApplication, kAll };

struct SearchRules {
  Cuts cuts = {};
  Locals locals = Locals::kAll;
  std::uint64_t most_visits = std::numeric_limits<std::uint64_t>::max();  ///< Then the search gives up.
  /// Beside its targets, the search looks for objects that meet this many wishes. `wants` says how many one
  /// meets.
  std::size_t more_wanted = 0;
  std::function<std::size_t(Node, ClassId)> wants = {};
};

struct SkeletonLimits {
  std::uint32_t tree_nodes = 96 << 10;  ///< Beside the roots, and what must be kept.
  std::uint64_t samples = 2048;
};

}  // namespace heapcensus
