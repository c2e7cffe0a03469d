#include "graph/stored_graph.h"

#include "base/failure.h"
#include "base/java_names.h"
#include "base/text.h"

namespace heapcensus {

Node StoredGraph::AddObject(ClassId class_id, std::uint64_t bytes) {
  if (objects_.size() >= kMaxObjects) {
    throw Failure(StatusCode::kOverBudget, "the jvmti engine holds at most {} objects; ask for shallow",
                  Grouped(kMaxObjects));
  }
  objects_.push_back({bytes, 0, false, 0, class_id});
  return objects_.size() - 1;
}

void StoredGraph::SetObject(Node node, ClassId class_id, std::uint64_t bytes) {
  objects_[node].class_id = class_id;
  objects_[node].bytes = bytes;
}

void StoredGraph::AddEdge(Node from, Node to, Edge edge) {
  Record& record = objects_[from];
  const bool in_a_row = record.edge_count == 0 || record.first_edge + record.edge_count == edges_.size();
  if (edge.kind == EdgeKind::kStack || !in_a_row) {
    (edge.kind == EdgeKind::kStack ? stacks_ : stragglers_).Add(from, to, edge);
    record.has_side_edges = true;
    return;
  }
  if (record.edge_count++ == 0) record.first_edge = edges_.size() & (kNoNode >> 1);
  edges_.push_back(
      {static_cast<std::uint32_t>(to), static_cast<std::uint32_t>(edge.kind) & 7, edge.field & kNoField});
}

void StoredGraph::RenumberClasses(const std::function<ClassId(ClassId)>& new_id) {
  for (Record& record : objects_) record.class_id = new_id(record.class_id);
}

ClassId StoredGraph::AddClass(Class added) {
  const ClassId id = ClassCount();
  class_of_class_object_[added.object] = id;
  classes_.push_back(std::move(added));
  return id;
}

void StoredGraph::Seal(FieldNamer field_namer) {
  field_namer_ = std::move(field_namer);
  stacks_.Sort();
  stragglers_.Sort();
}

std::string StoredGraph::FieldName(Node node, Edge edge) const {
  if (edge.kind == EdgeKind::kStack) return frame_namer_ ? frame_namer_(edge.field) : "";
  if (edge.kind != EdgeKind::kStaticField) return field_namer_(objects_[node].class_id, edge.field);
  const auto owner = class_of_class_object_.find(node);
  if (owner == class_of_class_object_.end()) return "(field of an unloaded class)";
  return classes_[owner->second].info.name + '.' + field_namer_(owner->second, edge.field);
}

std::string StoredGraph::ThreadName(Node node) const {
  const auto found = thread_names_.find(node);
  return found == thread_names_.end() ? "" : found->second;
}

Node StoredGraph::ReferenceIn(Node node, std::uint32_t key) const {
  const Record& record = objects_[node];
  Node found = kNoNode;
  const auto look = [&](Node to, Edge edge) {
    found = edge.kind == EdgeKind::kField && edge.field == key ? to : found;
  };
  if (record.has_side_edges) stragglers_.ForEachFrom(node, look);
  for (const PackedEdge& edge : std::span(edges_.begin() + record.first_edge, record.edge_count))
    look(edge.target, {static_cast<EdgeKind>(edge.kind), edge.field});
  return found;
}

std::optional<ArrayView> StoredGraph::ArrayOf(Node node) const {
  const Record& record = objects_[node];
  if (!IsArrayName(classes_[record.class_id].info.name)) return std::nullopt;
  return ArrayView{ValueType::kReference, record.edge_count};
}

Node StoredGraph::ElementOf(Node array, std::uint32_t index) const {
  const PackedEdge edge = edges_[objects_[array].first_edge + index];
  return static_cast<EdgeKind>(edge.kind) == EdgeKind::kElement ? edge.target : kNoNode;
}

}  // namespace heapcensus
