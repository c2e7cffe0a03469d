#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "analysis/paths/route.h"
#include "base/mapped_memory.h"

namespace heapcensus {

/// Paths from the roots to some objects, as a tree. While a search grows it, its tail is that search's queue,
/// and what leads to nothing of interest is pruned again and again, so it stays small.
class Skeleton {
 public:
  using Index = std::uint32_t;
  static constexpr Index kNone = ~Index{0};

  enum class Role : std::uint8_t {
    kChild,       ///< `parent` refers to it.
    kFarChild,    ///< `parent` leads to it through objects that are not in the tree.
    kClassRoot,   ///< A class that is never unloaded.
    kRoot,        ///< `field` is its RootKind.
    kFlooded,     ///< The same as kFarChild, but it needs no turn.
    kStackOwner,  ///< A thread, only as the parent of its locals.
    kRest,        ///< No object, but the turn of `parent`'s edges from position `field` on.
  };

  struct TreeNode {
    Node node;
    Index parent;
    std::uint32_t field;
    ClassId class_id;  ///< Known once it has had its turn.
    EdgeKind kind;
    Role role;
    std::uint8_t depth;
    bool kept;

    Edge edge() const { return {kind, field}; }
  };

  void Add(Node node, Index parent, Edge edge, Role role) {
    nodes_.push_back({node, parent, edge.field, 0, edge.kind, role, 0, false});
  }

  Index size() const { return static_cast<Index>(nodes_.size()); }
  TreeNode& operator[](Index index) { return nodes_[index]; }
  const TreeNode& operator[](Index index) const { return nodes_[index]; }

  /// Keeps the tree nodes from `first_waiting` on, those marked `kept`, and their ancestors, in their order.
  /// Returns the new index of the first of those that wait.
  Index Prune(Index first_waiting);

  /// After the last Prune.
  void IndexNodes();

  Skeleton Copy() const;

  /// kNone if the node is not in the tree.
  Index Find(Node node) const;

  /// How many samples of the heap's bytes lie in each object that has any. All those objects are in the tree.
  std::map<Node, std::uint32_t> samples;
  std::uint64_t visits = 0;  ///< How many objects the search has read.

 private:
  MappedVector<TreeNode> nodes_;
  std::vector<Index> by_node_;
};

}  // namespace heapcensus
