#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "analysis/labels.h"
#include "analysis/traversal/marks.h"
#include "graph/object_reader.h"

namespace heapcensus {

/// The live objects of a marked heap, for code that looks at them one by one: their fields by name, and the
/// labels of their types and references. For one thread at a time.
class LiveObjects {
 public:
  static constexpr ClassId kNoClass = std::numeric_limits<ClassId>::max();

  LiveObjects(const ObjectReader& its_reader, const Marks& its_marks,
              const std::vector<ClassInfo>& its_classes, Supervisor& its_supervisor);
  LiveObjects(LiveObjects&&) = delete;

  bool IsLive(Node node) const { return node != kNoNode && marks.live.Contains(node); }
  NodeSet NewSet() const { return NodeSet(reader.NodeLimit(), reader.SpareNodeBits()); }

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
  /// True for that class itself too.
  bool Extends(ClassId id, std::string_view class_name) const;

  // These take kNoNode, and then give nothing, so calls can be chained.
  const std::string& ClassName(Node node) const;
  bool IsA(Node node, std::string_view class_name) const {
    return node != kNoNode && Extends(reader.ClassOf(node), class_name);
  }
  const FieldSpec* FieldOf(Node node, std::string_view name) const;
  /// The live object in that field, even if it is a weak referent; else kNoNode.
  Node Follow(Node node, std::string_view field) const { return Follow(node, FieldOf(node, field)); }
  Node Follow(Node node, const FieldSpec* field) const;
  /// Of a field of a whole-number type.
  std::optional<std::int64_t> Number(Node node, std::string_view field) const;
  std::optional<ArrayView> Array(Node node) const {
    return node == kNoNode ? std::nullopt : reader.ArrayOf(node);
  }

  Label ClassLabel(ClassId id) {
    if (facts_[id].name == 0) [[unlikely]]
      facts_[id].name = labels.types.Of({classes[id].name, false, RoleOf(id)});
    return facts_[id].name;
  }
  /// As ClassLabel, but a Class object has the label of the class that it stands for.
  Label TypeLabel(Node node);
  Label EdgeLabel(Node from, Edge edge, Node to);

  const ObjectReader& reader;
  const Marks& marks;
  const std::vector<ClassInfo>& classes;
  Supervisor& supervisor;
  Labels labels;
  const Tally total;
  std::vector<Node> tracked;  ///< The objects of which it is known where they were allocated.

 protected:
  ~LiveObjects() = default;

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

  Role FindRole(ClassId id) const;
  /// Whether the name of a loaded class of collections starts like this, and `rest` accepts what follows.
  bool HasCollectionNamed(std::string_view start, bool (*rest)(std::string_view)) const;
  Label FieldLabel(Node from, Edge edge);
  LinkKind InternalKind(Node from, Node to) const;

  std::vector<ClassFacts> facts_;
  std::unordered_map<Node, ClassId> class_of_object_;
  mutable std::vector<ClassId> by_name_;
  Label element_ = labels.links.Of({LinkKind::kElement});
};

}  // namespace heapcensus
