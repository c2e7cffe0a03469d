#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "analysis/labels.h"
#include "analysis/paths/search_rules.h"
#include "analysis/paths/skeleton.h"
#include "analysis/traversal/marks.h"
#include "graph/object_model.h"
#include "graph/side_edges.h"

namespace heapcensus {

class Groups;
class ObjectTree;
class Secrets;
class StoredGraph;
enum class Grouping;

struct ReferrersFound;
struct Routes;
struct SuspectLimits;
struct SuspectsFound;
template <HeapGraph Heap>
class LiveHeapOf;

struct Retained {
  std::vector<Tally> by_class;
  std::vector<Node> tracked;
};

/// Told of an object, of the object that dominates it or kNoNode, and of what it retains. Where it returns
/// true, those bytes are left out of the dominators' figures.
using OnRetained = std::function<bool(Node node, Node dominator, std::uint64_t bytes)>;

/// A marked heap that is being asked, whatever it is read from. It owns the marks, and keeps the dominators
/// and paths once it has them. The loops over all objects lie behind its virtual calls, and are compiled for
/// each HeapGraph; all that uses it is compiled once. For one thread at a time.
class LiveHeap {
 public:
  static constexpr ClassId kNoClass = std::numeric_limits<ClassId>::max();

  LiveHeap(LiveHeap&&) = delete;
  virtual ~LiveHeap() = default;
  /// The same heap and marks, for another thread. `reader` is that of its WorkerId.
  virtual std::unique_ptr<LiveHeap> ForThread(unsigned reader) const = 0;

  // Questions about the whole heap.

  /// Paths to those of these live objects that the rules leave reachable.
  virtual Skeleton PathsTo(const std::vector<Node>& targets, const SearchRules& rules = {}) const = 0;
  /// The live instances of the classes that `wanted` is true for, in no order and one call at a time.
  virtual void ForEachInstance(const std::function<bool(ClassId)>& wanted,
                               const std::function<void(Node)>& visit) const = 0;
  /// The same as a set, which is quicker where there are many.
  virtual NodeSet InstancesOf(const std::vector<bool>& wanted) const = 0;
  /// What would go if all of `members` went.
  virtual Retained RetainedTogether(NodeSet members) const = 0;
  virtual std::vector<std::uint64_t> RetainedBy(Groups& groups) = 0;
  /// `subject` says for each class whether its instances are asked about. If it `weighs`, rows get their
  /// `held_bytes`.
  virtual ReferrersFound Referrers(const std::vector<bool>& subject, std::uint32_t depth, bool weighs) = 0;

  virtual std::uint64_t Reachable(ClassId id) = 0;
  virtual Routes RoutesToInstances(const std::vector<bool>& subject, std::uint32_t top) = 0;
  virtual SuspectsFound Suspects(Grouping grouping, const SuspectLimits& limits) = 0;
  /// For every live object, after all that it dominates.
  virtual void ForEachRetained(const OnRetained& visit) = 0;
  /// The same in half the time, but only for those that retain at least `bytes`, and whatever `visit`
  /// returns. Returns false, and visits none, if the heap has a very long list.
  virtual bool ForEachRetainerOver(std::uint64_t bytes, const OnRetained& visit) = 0;
  /// The same in a few bits an object, but only for those that retain over about `share` of the heap, and
  /// with the nearest of them for a dominator. The inner links of a chain are left out. Returns false if
  /// there were so many that some others are left out too.
  virtual bool ForEachLargeRetainer(double share, const OnRetained& visit) = 0;
  /// Gives up the dominators and paths, for when memory is short.
  virtual void DropCaches() = 0;
  virtual bool HasDominators() const = 0;

  // Single objects. HeapGraph explains the calls that it has too.

  virtual Node NodeLimit() const = 0;
  virtual unsigned SpareNodeBits() const = 0;
  virtual std::span<const Root> Roots() const = 0;
  virtual const SideEdges& Stacks() const = 0;
  /// An object's address, or in a heap without those any number but 0 that tells objects
  /// apart.
  virtual std::uint64_t AddressOf(Node node) const = 0;
  virtual std::optional<ObjectModel> Model() const = 0;
  virtual void Prefetch(Node node) const = 0;
  virtual ClassId ClassOf(Node node) const = 0;
  virtual std::uint64_t BytesOf(Node node) const = 0;
  virtual bool IsClassObject(Node node) const = 0;
  virtual void ForEachEdge(Node node, const std::function<void(Node, Edge)>& on_edge) const = 0;
  virtual std::string FieldName(Node node, Edge edge) const = 0;
  virtual Node ReferenceIn(Node node, std::uint32_t key) const = 0;
  virtual std::optional<std::uint64_t> BitsIn(Node node, const FieldSpec& field) const = 0;
  virtual Node ElementOf(Node array, std::uint32_t index) const = 0;
  virtual std::string ThreadName(Node thread) const = 0;
  virtual std::vector<StackFrame> FramesOf(Node thread) const = 0;
  /// LayoutOf keeps what this reads.
  virtual ClassLayout ReadLayout(ClassId id) const = 0;

  bool IsLive(Node node) const { return node != kNoNode && marks.live.Contains(node); }
  /// What a report calls the object by; 0 unless the heap has identifiers.
  std::uint64_t IdOf(Node node) const {
    return capabilities.identifiers && node != kNoNode ? AddressOf(node) : 0;
  }
  NodeSet NewSet() const { return NodeSet(NodeLimit(), SpareNodeBits()); }

  Node ClassObject(ClassId id) const { return facts_[id].object; }
  bool IsLoader(ClassId id) const { return facts_[id].is_loader; }
  /// Of a platform thread that runs.
  bool IsThread(ClassId id) const { return facts_[id].is_thread; }
  /// Whether its Class object is live and is never unloaded. Paths start at such a class's static fields.
  bool Stays(ClassId id) const;
  /// The class that a Class object stands for, else kNoClass.
  ClassId Described(Node node) const;
  Role RoleOf(ClassId id) const;
  const ClassLayout& LayoutOf(ClassId id) const;
  /// The classes of that name, in all loaders.
  std::span<const ClassId> Namesakes(std::string_view name) const;
  /// Whether the user wrote the class of that name.
  bool IsOwn(std::string_view class_name) const { return own_code && own_code(class_name); }
  /// True for that class itself too.
  bool Extends(ClassId id, std::string_view class_name) const;

  // These take kNoNode, and then give nothing, so calls can be chained.
  const std::string& ClassName(Node node) const;
  bool IsA(Node node, std::string_view class_name) const {
    return node != kNoNode && Extends(ClassOf(node), class_name);
  }
  const FieldSpec* FieldOf(Node node, std::string_view name) const;
  /// The live object in that field, even if it is a weak referent; else kNoNode.
  Node Follow(Node node, std::string_view field) const { return Follow(node, FieldOf(node, field)); }
  Node Follow(Node node, const FieldSpec* field) const;
  /// Of a field of a whole-number type.
  std::optional<std::int64_t> Number(Node node, std::string_view field) const;
  virtual std::optional<ArrayView> Array(Node node) const = 0;
  /// The length of an array of references, and 0 for anything else.
  std::uint32_t ReferenceCount(Node node) const {
    const std::optional<ArrayView> array = Array(node);
    return array && array->type == ValueType::kReference ? array->length : 0;
  }

  Label ClassLabel(ClassId id) {
    if (facts_[id].name == 0) [[unlikely]]
      facts_[id].name = labels.types.Of({classes[id].name, false, RoleOf(id)});
    return facts_[id].name;
  }
  /// As ClassLabel, but a Class object has the label of the class that it stands for.
  Label TypeLabel(Node node);
  Label EdgeLabel(Node from, Edge edge, Node to);

  const Marks& marks;
  const std::vector<ClassInfo>& classes;
  const Capabilities capabilities;
  Supervisor& supervisor;
  Labels labels;
  const Tally total;
  std::function<bool(std::string_view)> own_code;  ///< Any thread may call it.
  const Secrets* secrets = nullptr;                ///< What must be masked, where contents are shown.
  /// Set where the heap keeps its dominator tree. It builds that if it must, and gives null if there is no
  /// room.
  std::function<const ObjectTree*()> tree;
  std::vector<Node> tracked;  ///< The objects of which it is known where they were allocated.
  /// The entries of the long collections that keep no count, so that each is walked once.
  mutable std::unordered_map<Node, std::uint64_t> counted_entries;

 protected:
  struct Marked {
    Marks marks;
    std::vector<ClassInfo> classes;
  };

  LiveHeap(std::shared_ptr<const Marked> marked, Capabilities its_capabilities, Supervisor& its_supervisor);
  /// For the derived constructor, since it makes virtual calls.
  void IndexClasses(const std::function<Node(ClassId)>& object_of);

  std::shared_ptr<const Marked> marked_;

 private:
  struct ClassFacts {
    Node object = kNoNode;
    Label name = 0;
    bool is_loader = false;
    bool is_thread = false;
    mutable std::optional<Role> role;
    mutable std::unique_ptr<ClassLayout> layout;
    std::vector<std::pair<std::uint32_t, Label>> fields;
  };

  // These are in roles.cc.
  Role FindRole(ClassId id) const;
  bool HasShapeOfCollection(ClassId id, const ClassLayout& layout) const;
  /// Whether the name of a loaded class of collections starts like this, and `rest` accepts what follows.
  bool HasCollectionNamed(std::string_view start, bool (*rest)(std::string_view)) const;
  Label FieldLabel(Node from, Edge edge);
  LinkKind InternalKind(Node from, Node to) const;

  std::vector<ClassFacts> facts_;
  std::unordered_map<Node, ClassId> class_of_object_;
  mutable std::vector<ClassId> by_name_;
  Label element_ = labels.links.Of({LinkKind::kElement});
};

/// Marks a heap, under that supervisor.
using HeapMarker = std::function<std::unique_ptr<LiveHeap>(Supervisor&)>;

/// Every user of a StoredGraph shares this one copy of the loops.
HeapMarker MarkerOf(const StoredGraph& graph);

}  // namespace heapcensus
