#pragma once

#include <algorithm>

#include "analysis/dominators/semidominators.h"
#include "analysis/live_heap.h"

namespace heapcensus {

/// A depth-first search of the graph, in the same order every time, that stores nothing for an object once
/// it has left it. Objects are numbered as they are entered. Frame 0, with number 0, stands above the roots.
///
///   void Enter(object, edge, is_shared)  the object is in the top frame, and `edge` led to it
///   void Meet(node)                      the top frame refers to a shared object that was entered before
///   void Leave()                         the top frame is about to go
template <HeapGraph Heap, class Payload>
class DepthFirst {
 public:
  struct Frame {
    Node node : 40;
    std::uint64_t waiting : 24;  // How many of the entries on top of `waiting_` are its own.
    Preorder number;
    std::uint32_t position;  // Of its next batch of edges.
    Payload payload;
  };

  explicit DepthFirst(const LiveHeapOf<Heap>& live)
      : live_(live), entered_(live.heap.NodeLimit(), live.heap.SpareNodeBits()), pacer_(live.supervisor) {
    frames_.push_back({});
  }

  template <class Visitor>
  void Run(Visitor& visitor) {
    for (const Root& root : live_.heap.Roots()) {
      Follow(root.node, Edge{}, visitor);
      while (frames_.size() > 1) Step(visitor);
    }
    live_.supervisor.NotePeakMemory();
  }

  std::uint32_t top() const { return static_cast<std::uint32_t>(frames_.size() - 1); }
  Frame& operator[](std::uint32_t index) { return frames_[index]; }

  /// The deepest frame that was entered no later than the object with that number.
  std::uint32_t FrameAtOrAbove(Preorder number) const {
    const Frame* after = std::partition_point(frames_.begin(), frames_.end(),
                                              [&](const Frame& f) { return f.number <= number; });
    return static_cast<std::uint32_t>(after - frames_.begin() - 1);
  }

 private:
  static constexpr Node kNodeMask = (Node{1} << 40) - 1;

  struct [[gnu::packed]] Waiting {
    Node node : 56;
    EdgeKind kind : 8;
    std::uint32_t field;
  };

  template <class Visitor>
  void Step(Visitor& visitor) {
    Frame& frame = frames_[top()];
    if (frame.waiting > 0) {
      --frame.waiting;
      const Waiting next = waiting_.pop_back();
      Follow(next.node, {next.kind, next.field}, visitor);
    } else if (frame.position != 0) {
      Expand(live_.heap.Read(frame.node), visitor);
    } else {
      visitor.Leave();
      frames_.truncate(top());
    }
  }

  template <class Visitor>
  void Follow(Node node, Edge edge, Visitor& visitor) {
    const bool shared = live_.marks.shared.Contains(node);
    if (shared && !entered_.Insert(node)) return visitor.Meet(node);
    pacer_.Step();
    last_number_ = Next(last_number_);
    frames_.push_back({node & kNodeMask, 0, last_number_, 0, {}});
    const auto object = live_.heap.Read(node);
    visitor.Enter(object, edge, shared);
    Expand(object, visitor);
    if (const Node type = live_.ClassObject(object.class_id); type != kNoNode) Offer(type, Edge{}, visitor);
  }

  template <class Visitor>
  void Expand(const typename Heap::Object& object, Visitor& visitor) {
    frames_[top()].position =
        live_.heap.ForEachEdge(object, frames_[top()].position, [&](Node to, Edge edge) {
          if (live_.marks.InGraph(to, edge)) Offer(to, edge, visitor);
        });
  }

  template <class Visitor>
  void Offer(Node to, Edge edge, Visitor& visitor) {
    if (entered_.Contains(to)) return visitor.Meet(to);
    live_.heap.Prefetch(to);
    waiting_.push_back({to & kNodeMask, edge.kind, edge.field});
    ++frames_[top()].waiting;
  }

  const LiveHeapOf<Heap>& live_;
  NodeSet entered_;  // The shared objects only.
  Pacer pacer_;
  MappedVector<Frame> frames_;
  MappedVector<Waiting> waiting_;
  Preorder last_number_{};
};

}  // namespace heapcensus
