#pragma once

#include <exception>
#include <map>
#include <span>
#include <vector>

#include "analysis/key_index.h"
#include "analysis/labels.h"
#include "analysis/tally.h"
#include "graph/heap_graph.h"
#include "heapcensus/holders.h"

namespace heapcensus {

/// The dominator tree with like objects merged: those of one class, held through one field by objects that
/// are merged themselves. A list or tree of one class is one group. An object that retains over a tenth of
/// the heap is a group of its own. Every object is in one group, so all the sums are exact.
class RetainerTree {
 public:
  using Id = std::uint32_t;
  static constexpr Id kTop = 0;

  /// What the tree needs to know of an object.
  struct Member {
    Label field = 0;
    Label type = 0;
    Label class_name = 0;
    std::uint64_t bytes = 0;
    bool is_large = false;
    bool is_class = false;
    bool is_loader = false;
    bool is_thread = false;
    bool is_local = false;  ///< A stack holds it.
  };

  struct Group {
    Tally own;
    Tally retained;  ///< Known after Finish.
    Label class_name;
    std::uint8_t depth;
    std::uint8_t depth_below_large;
    bool is_class;
    bool is_loader;
    bool is_thread;
    bool is_local;
  };

  struct Limits {
    /// Further below a large object than this, objects are grouped by class alone.
    unsigned depth = 24;
    std::uint32_t groups = 1 << 17;
  };

  struct Full : std::exception {};

  explicit RetainerTree(Limits limits);

  /// Adds an object whose dominator is in `above`, and returns its group. Throws Full.
  Id Add(Id above, const Member& member);
  /// Notes a member whose path can stand for the group's.
  void AddSample(Id id, Node node) { samples_[id].push_back(node); }
  void Finish();

  const Group& operator[](Id id) const { return groups_[id]; }
  Id Parent(Id id) const { return index_[id][0]; }
  Label Field(Id id) const { return index_[id][1]; }
  Label Type(Id id) const { return index_[id][2]; }
  /// Grouped by class alone: its members' own bytes, not what they retain.
  bool IsFlat(Id id) const { return index_[id][3] == kFlat; }
  /// Those with a thousandth of the heap or more, largest first.
  std::span<const Id> Children(Id id) const;
  std::span<const Node> Samples(Id id) const;

  /// All that the groups retain, by class, and how many class loaders are among it.
  std::pair<std::map<Label, Tally>, std::uint64_t> Contents(const std::vector<Id>& ids) const;
  Retainer Export(Id id, const Labels& labels) const;

 private:
  static constexpr std::uint32_t kMerged = 0;
  static constexpr std::uint32_t kFlat = 1;

  Limits limits_;
  KeyIndex index_;  // The parent, the field, the type, and kMerged, kFlat or a number of its own.
  MappedVector<Group> groups_;
  std::map<Id, std::vector<Id>> children_;
  std::map<Id, std::vector<Node>> samples_;
};

}  // namespace heapcensus
