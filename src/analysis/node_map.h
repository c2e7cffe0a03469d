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
    filter_[WordOf(node)] |= BitsOf(node);
    return values_[node];
  }

  /// Null if it has none.
  Value* Find(Node node) {
    if (const std::uint64_t word = filter_[WordOf(node)]; word == 0 || (BitsOf(node) & ~word) != 0) [[likely]]
      return nullptr;
    return Look(node);
  }

  std::unordered_map<Node, Value>& values() { return values_; }

 private:
  // A Bloom filter with three bits in one word, which stays sparse for tens of thousands of nodes.
  static constexpr unsigned kWordBits = 13;

  static std::uint64_t Hash(Node node) { return node * 0x9e3779b97f4a7c15; }
  static std::size_t WordOf(Node node) { return Hash(node) >> (64 - kWordBits); }
  static std::uint64_t BitsOf(Node node) {
    const auto bit = [&](unsigned shift) { return std::uint64_t{1} << (Hash(node) >> shift & 63); };
    return bit(45) | bit(39) | bit(33);
  }

  [[gnu::noinline]] Value* Look(Node node) {
    const auto found = values_.find(node);
    return found == values_.end() ? nullptr : &found->second;
  }

  std::vector<std::uint64_t> filter_ = std::vector<std::uint64_t>(std::size_t{1} << kWordBits);
  std::unordered_map<Node, Value> values_;
};

}  // namespace heapcensus
