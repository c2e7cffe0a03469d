#pragma once

#include <deque>

#include "base/mapped_memory.h"
#include "graph/heap_graph.h"

namespace heapcensus {

/// First in, first out, in blocks that go back to the system as they empty.
class NodeQueue {
 public:
  void push_back(Node node) {
    if (back_ == kBlock) {
      blocks_.push_back(spare_.empty() ? MappedVector<Node>(kBlock) : std::exchange(spare_, {}));
      back_ = 0;
    }
    blocks_.back()[back_++] = node;
    ++size_;
  }

  void pop_front() {
    --size_;
    if (++front_ < kBlock) return;
    spare_ = std::move(blocks_.front());
    blocks_.pop_front();
    front_ = 0;
  }

  bool empty() const { return size_ == 0; }
  Node front() const { return blocks_.front()[front_]; }
  /// One that comes a little after the front, or else the front.
  Node soon() const {
    return size_ > kAhead && front_ + kAhead < kBlock ? blocks_.front()[front_ + kAhead] : front();
  }

 private:
  static constexpr std::size_t kBlock = 1 << 16;
  static constexpr std::size_t kAhead = 16;

  std::deque<MappedVector<Node>> blocks_;
  MappedVector<Node> spare_;
  std::size_t front_ = 0;
  std::size_t back_ = kBlock;
  std::size_t size_ = 0;
};

}  // namespace heapcensus
