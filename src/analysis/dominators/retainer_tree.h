#pragma once

#include <cstdint>
#include <exception>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "analysis/key_index.h"
#include "analysis/labels.h"
#include "analysis/live_heap.h"
#include "graph/heap_graph.h"

namespace heapcensus {

/// The dominator tree with like objects merged: those of one class, held through one field by objects that
/// are merged themselves. A list or tree of one class is one group. An object that retains a large part of
/// the heap is a group of its own. Every object is in one group.
class RetainerTree {
 public:
  using Id = std::uint32_t;
  static constexpr Id kTop = 0;

  /// What the tree needs to know of an object.
  struct Member {
    Node node = kNoNode;
    Label link = 0;  ///< 0 where several references lead here.
    Label type = 0;
    Label class_name = 0;
    bool is_large = false;
    bool is_class = false;
    bool is_loader = false;
    bool is_thread = false;
  };

  struct Group {
    Tally own;
    Tally retained;  ///< Known after Finish.
    Node first;
    Label class_name;
    std::uint8_t depth;
    std::uint8_t depth_below_large;
    bool is_class : 1;
    bool is_loader : 1;
    bool is_thread : 1;
    bool is_large : 1;
  };

  struct Limits {
    unsigned depth = 24;  ///< Further below a large object than this, objects are grouped by class alone.
    std::uint32_t groups = 1 << 17;
  };

  struct Full : std::exception {};

  explicit RetainerTree(Limits limits);

  /// The group of an object whose dominator is in `above`. Throws Full.
  Id Place(Id above, const Member& member);
  void Count(Id id, Tally members) { groups_[id].own += members; }

  /// Notes a member whose path can stand for the group's.
  void AddSample(Id id, Node node) { samples_[id].push_back(node); }
  /// Unless it is `whole`, Children then leaves out the smallest groups.
  void Finish(bool whole = false);

  const Group& operator[](Id id) const { return groups_[id]; }
  Id Parent(Id id) const { return index_[id][0]; }
  Label LinkOf(Id id) const { return index_[id][1]; }
  Label TypeOf(Id id) const { return index_[id][2]; }

  /// Grouped by class alone: its members' own bytes, not what they retain.
  bool IsFlat(Id id) const { return index_[id][3] == kFlat; }

  /// Largest first.
  std::span<const Id> Children(Id id) const;

  /// Members in proportion to what they retain; at least one.
  std::span<const Node> Samples(Id id) const;

  /// All that a group retains, by class, and how many class loaders are among it.
  std::pair<std::map<Label, Tally>, std::uint64_t> Contents(Id top) const;

 private:
  static constexpr std::uint32_t kMerged = 0;
  static constexpr std::uint32_t kFlat = 1;

  Limits limits_;
  KeyIndex index_;  // The parent, the link, the type, and kMerged, kFlat or a large object's number.
  MappedVector<Group> groups_;
  std::map<Node, std::uint32_t> large_numbers_;
  std::map<Id, std::vector<Id>> children_;
  std::map<Id, std::vector<Node>> samples_;
};

/// All but the link.
template <HeapGraph Heap>
RetainerTree::Member MemberOf(LiveHeapOf<Heap>& live, Node node, const typename Heap::Object& object,
                              bool is_large) {
  return {node,
          0,
          live.heap.IsClassObject(object) ? live.TypeLabel(node) : live.ClassLabel(object.class_id),
          live.ClassLabel(object.class_id),
          is_large,
          live.heap.IsClassObject(object),
          live.IsLoader(object.class_id),
          live.IsThread(object.class_id)};
}

}  // namespace heapcensus
