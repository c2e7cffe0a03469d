// The parts of DumpHeap that find the roots.

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "graph/node_set.h"
#include "hprof/reader/dump_heap.h"

namespace heapcensus::hprof {

void DumpHeap::AddRoots() {
  const std::span<const ItemHead> items = index_->items();
  const auto numbers_of = [&](const ItemHead& item) { return outline_.At(item.offset + 1 + id_bytes_); };
  std::unordered_map<std::uint32_t, Node> threads;
  for (const ItemHead& item : items) {
    const Node node = index_->Find(item.id);
    if (item.tag != kThreadRoot || node == kNoNode || Read(node).shape->kind != Kind::kThread) continue;
    Cursor numbers = numbers_of(item);
    threads[numbers.U4()] = node;
    traces_[node] = numbers.U4();
    // A dump lists a parked virtual thread for the sake of its stack. It lives only while something holds it.
    const FieldSpec* carrier = FieldOf(node, "java.lang.VirtualThread", "carrierThread");
    if (carrier == nullptr || ReferenceIn(node, carrier->key) != kNoNode)
      roots_.push_back({node, RootKind::kThread});
  }

  for (const ItemHead& item : items) {
    const Node node = index_->Find(item.id);
    if (item.is_object() || node == kNoNode || (item.tag == kThreadRoot && traces_.contains(node))) continue;
    const bool has_frame = item.tag == kFrameRoot || item.tag == kJniLocalRoot;
    Cursor numbers = numbers_of(item);
    const auto thread = has_frame || item.tag == kNativeStackRoot || item.tag == kThreadBlockRoot
                            ? threads.find(numbers.U4())
                            : threads.end();
    if (thread == threads.end()) {
      roots_.push_back({node, item.tag == kJniGlobalRoot   ? RootKind::kJniGlobal
                              : item.tag == kBootClassRoot ? RootKind::kBootLoader
                              : item.tag == kMonitorRoot   ? RootKind::kMonitor
                                                           : RootKind::kJvm});
      continue;
    }
    const auto trace = outline_.traces.find(traces_[thread->second]);
    const std::uint64_t place = has_frame ? std::uint64_t{numbers.U4()} * id_bytes_ : ~std::uint64_t{0};
    local_frames_.push_back(
        trace != outline_.traces.end() && place < trace->second.size() ? IdAt(&trace->second[place]) : 0);
    stacks_.Add(thread->second, node,
                {EdgeKind::kStack, static_cast<std::uint32_t>(local_frames_.size() - 1)});
  }
  stacks_.Sort();

  for (const Class& type : classes_) {
    if (type.object != kNoNode && type.loader == kNoNode)
      roots_.push_back({type.object, RootKind::kBootLoader});
  }
}

// Whatever held these is not in the file. An object that nothing in the file refers to is the likeliest.
std::vector<Node> DumpHeap::RootsForTheRest(Supervisor& supervisor) const {
  std::vector<Node> added;
  Pacer pacer(supervisor);
  NodeSet reached(NodeLimit());
  NodeSet held(NodeLimit());
  for (Node node = 0; node < index_->size(); ++node) {
    pacer.Step();
    ForAllEdges(*this, Read(node), [&](Node to, Edge /*edge*/) { held.Insert(to); });
  }
  MappedVector<Node> waiting;
  const auto spread = [&](Node start) {
    if (reached.Insert(start)) waiting.push_back(start);
    while (!waiting.empty()) {
      pacer.Step();
      ForAllEdges(*this, Read(waiting.pop_back()), [&](Node to, Edge /*edge*/) {
        if (reached.Insert(to)) waiting.push_back(to);
      });
    }
  };
  const auto add = [&](Node node) {
    // The collector fills the holes in its regions with objects of these classes.
    if (reached.Contains(node) ||
        classes_[Read(node).class_id].layout.lineage[0].starts_with("jdk.internal.vm.Filler"))
      return;
    added.push_back(node);
    spread(node);
  };
  for (const Root& root : roots_) spread(root.node);
  for (const Class& type : classes_) {
    if (type.object != kNoNode) add(type.object);
  }
  // The second round is for rings.
  for (const bool even_if_held : {false, true}) {
    for (Node node = 0; node < index_->size(); ++node) {
      if (even_if_held || !held.Contains(node)) add(node);
    }
  }
  return added;
}

}  // namespace heapcensus::hprof
