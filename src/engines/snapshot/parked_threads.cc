#include "engines/snapshot/parked_threads.h"

#include "analysis/traversal/traverse.h"

namespace heapcensus::snapshot {

ParkedThreads::ParkedThreads(hotspot::HeapReader heap, Address first_thread,
                             MappedVector<hotspot::ReportedRoot>& roots, hotspot::FrameRoots& frame_roots)
    : heap_(std::move(heap)),
      frame_roots_(frame_roots),
      roots_(roots),
      seen_(heap_.NodeLimit(), heap_.SpareNodeBits()),
      visited_(heap_.NodeLimit(), heap_.SpareNodeBits()),
      work_(heap_.NodeLimit()),
      current_(first_thread) {
  visited_.Insert(heap_.NodeAt(first_thread));
  for (const Root& root : heap_.Roots()) {
    if (root.kind == RootKind::kThread) visited_.Insert(root.node);  // Mounted ones too.
    Reach(root.node);
  }
}

void ParkedThreads::Reach(Node node) {
  if (seen_.Insert(node)) work_.Push(node);
}

void ParkedThreads::OnStackRoot(hotspot::ReportedRoot root) {
  root.thread = current_;
  roots_.push_back(root);
  Reach(heap_.NodeAt(root.address));
}

Node ParkedThreads::FindNext() {
  const auto enter = [&](Node node, const hotspot::HeapReader::Object& object) {
    if (object.shape->kind == hotspot::ClassShape::Kind::kVirtualThread) {
      std::size_t added = roots_.size();
      if (!frame_roots_.AddOfChunks(node)) found_.push_back(node);
      while (added < roots_.size()) Reach(heap_.NodeAt(roots_[added++].address));
    }
    if (object.class_id >= class_seen_.size()) class_seen_.resize(heap_.ClassCount());
    if (!class_seen_[object.class_id]) {
      class_seen_[object.class_id] = true;
      if (heap_.ClassObject(object.class_id) != kNoNode) Reach(heap_.ClassObject(object.class_id));
    }
    return true;
  };
  Supervisor unsupervised;  // The JVM's process watches the helper's time and memory.
  Pacer pacer(unsupervised);
  Flood(heap_, work_, pacer, enter, [&](Node /*from*/, Node to, Edge /*edge*/) { Reach(to); });

  while (!found_.empty()) {
    // The JVM's barriers may have moved it since.
    const Node thread = heap_.NodeAt(heap_.AddressOf(found_.back()));
    found_.pop_back();
    if (!visited_.Contains(thread)) return thread;
  }
  return kNoNode;
}

bool ParkedThreads::OnStackEnd() {
  const Node next = FindNext();
  if (next == kNoNode) return false;
  next_ = heap_.AddressOf(next);
  const hotspot::HeapReader::Object thread = heap_.Read(heap_.NodeAt(current_));
  borrowed_slot_ = thread.address + thread.shape->special_field;
  borrowed_value_ = heap_.references().InField(borrowed_slot_);
  heap_.references().StoreInField(borrowed_slot_, next_);
  return true;
}

bool ParkedThreads::OnField(Address object) {
  if (next_ == 0 || heap_.NodeAt(object) != heap_.NodeAt(next_)) return false;
  heap_.references().StoreInField(borrowed_slot_, borrowed_value_);
  visited_.Insert(heap_.NodeAt(object));

  current_ = object;
  next_ = 0;
  return true;
}

}  // namespace heapcensus::snapshot
