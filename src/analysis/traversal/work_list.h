#pragma once

#include "base/mapped_memory.h"
#include "graph/node_set.h"

namespace heapcensus {

/// Nodes that wait for a visit, each at most once at a time. The list has a fixed size; the nodes that
/// do not fit wait in a bitmap, so no shape of heap makes it cost more than a bit an object.
/// While many wait there, new ones join them: a wide search then sweeps the heap in address order.
class WorkList {
 public:
  explicit WorkList(Node limit) : ring_(kCapacity), overflow_(limit) {}

  void Push(Node node) {
    if (tail_ - head_ < kCapacity && overflow_count_ < kCapacity) [[likely]] {
      ring_[tail_++ % kCapacity] = node;
    } else if (overflow_.Insert(node)) {
      ++overflow_count_;
    }
  }

  /// Both return false if the list is empty.
  bool PopNewest(Node& node) {
    if (head_ == tail_ && !Refill()) return false;
    node = ring_[--tail_ % kCapacity];
    return true;
  }
  bool PopOldest(Node& node) {
    if (head_ == tail_ && !Refill()) return false;
    node = ring_[head_++ % kCapacity];
    return true;
  }

  /// For a node that may be pushed soon.
  void Prefetch(Node node) const { overflow_.Prefetch(node); }

  /// Without those in the bitmap.
  std::size_t size() const { return tail_ - head_; }

  /// What PopOldest will give after `distance` others, or kNoNode.
  Node Peek(std::size_t distance) const {
    return head_ + distance < tail_ ? ring_[(head_ + distance) % kCapacity] : kNoNode;
  }

 private:
  static constexpr std::size_t kCapacity = NodeSet::kPageBits;

  [[gnu::noinline]] bool Refill() {
    if (overflow_count_ == 0) return false;
    overflow_.TakePage([&](Node node) { ring_[tail_++ % kCapacity] = node; });
    overflow_count_ -= tail_ - head_;
    return true;
  }

  MappedVector<Node> ring_;
  std::size_t head_ = 0;
  std::size_t tail_ = 0;
  NodeSet overflow_;
  std::uint64_t overflow_count_ = 0;
};

}  // namespace heapcensus
