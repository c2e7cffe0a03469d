#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "analysis/live_heap.h"
#include "analysis/paths/skeleton_routes.h"

namespace heapcensus {

/// A reference that an engineer could clear.
struct Holder {
  /// The earlier a kind, the more it says about the cause.
  enum class Kind {
    kField,        ///< Static or not, of a class outside the JDK.
    kThreadLocal,  ///< The values that threads have for one ThreadLocal.
    kLocal,        ///< Of a method outside the JDK.
    kJdkStatic,
    kThreadField,
    kJdkLocal,
    kRoot,
  };

  Kind kind = Kind::kRoot;
  Type owner;  ///< The type of the objects that have the reference.
  Link link;
  Route route;
  /// Paths to the targets through this reference, one for each, and the hop on each that it leads to.
  std::vector<std::pair<Trail, std::size_t>> trails;
  bool is_second_hold = false;  ///< It holds targets that an earlier holder holds too.

  std::string name;  ///< Where the field says nothing: that of a Clojure Var.

  bool is_local() const { return kind == Kind::kLocal || kind == Kind::kJdkLocal; }
};

struct Holders {
  /// What would be left of the targets if all these holders let go. Local variables of the JDK's methods do
  /// not count once a field is known, since they come and go.
  enum class Left { kNothing, kLittle, kUnknown };

  std::vector<Holder> all;  ///< The most telling first. Never empty.
  Left left = Left::kUnknown;
  bool scattered = false;  ///< The targets are held in too many ways to name.
};

/// Finds who must let go of some objects. It takes the reference nearest to them on their paths, searches the
/// heap again as if that were cleared, and so on until they are out of reach.
class HolderSearch {
 public:
  /// `known` has paths that need no search.
  HolderSearch(LiveHeap& live, Skeleton known);

  /// `targets` are live, and may be a sample with repeats.
  Holders Of(const std::vector<Node>& targets);
  /// Who keeps alive the objects that have the holder's reference, at the nearest place where several do, or
  /// where a class loader is held. Nothing if there is no such place. The type is of what they hold.
  std::optional<std::pair<Type, Holders>> IndirectHolders(const Holder& holder);
  /// The nearest reference alone.
  Holder NearestTo(Node target);
  const Skeleton& PathsTo(const std::vector<Node>& targets);

 private:
  Holders Find(const std::vector<Node>& targets, bool above_shared);
  bool PassesCleaner(const Skeleton& tree, Node target) const;
  std::vector<Holder> Sort(const Skeleton& tree, const std::vector<Node>& targets, bool above_shared);
  std::size_t LastShared(const Trail& trail) const;
  std::pair<std::size_t, Holder::Kind> Nearest(const Trail& trail, std::size_t end, bool of_many) const;
  bool IsOnlyWay(const Holder& holder) const;
  void Cut(const Holder& holder, Cuts& cuts) const;

  LiveHeap& live_;
  Skeleton known_;
  Skeleton last_;
  std::uint64_t visits_left_;
  // A cleaner lets go by itself when its object dies, and its list links objects that have nothing to do with
  // each other.
  Cuts cleaners_;
  bool only_own_ = false;
};

}  // namespace heapcensus
