#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "graph/heap_graph.h"

namespace heapcensus {

/// Values for a few nodes, for a pass that asks about every node: a small filter answers most of its
/// questions.
template <class Value>
class NodeMap {
 public:
  Value& operator[](Node node) {
    filter_[Bit(node) / 64] |= std::uint64_t{1} << (Bit(node) % 64);
    return values_[node];
  }

  /// Null if it has none.
  Value* Find(Node node) {
    if ((filter_[Bit(node) / 64] >> (Bit(node) % 64) & 1) == 0) [[likely]]
      return nullptr;
    return Look(node);
  }

  std::unordered_map<Node, Value>& values() { return values_; }

 private:
  static constexpr unsigned kFilterBits = 18;

  static std::size_t Bit(Node node) { return node * 0x9e3779b97f4a7c15 >> (64 - kFilterBits); }

  [[gnu::noinline]] Value* Look(Node node) {
    const auto found = values_.find(node);
    return found == values_.end() ? nullptr : &found->second;
  }

  std::vector<std::uint64_t> filter_ = std::vector<std::uint64_t>((std::size_t{1} << kFilterBits) / 64);
  std::unordered_map<Node, Value> values_;
};

}  // namespace heapcensus
