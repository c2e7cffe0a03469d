#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

#include "base/mapped_memory.h"
#include "graph/heap_graph.h"

namespace heapcensus {

/// A bitmap of nodes. Only the pages that hold a member cost memory, or time to iterate.
class NodeSet {
 public:
  /// A page holds at most this many members.
  static constexpr std::size_t kPageBits = std::size_t{4096} * 8;

  /// With `spare_bits`, the set is smaller but can only be asked about objects, and not iterated.
  explicit NodeSet(Node limit, unsigned spare_bits = 0)
      : spare_bits_(spare_bits),
        used_pages_((limit >> spare_bits) / kPageBits + 1),
        words_(used_pages_.size() * kPageWords) {}

  bool Contains(Node node) const {
    const Node bit = node >> spare_bits_;
    return (words_[bit / 64] >> (bit % 64) & 1) != 0;
  }

  /// True if `node` is new.
  bool Insert(Node node) {
    if (Contains(node)) return false;
    const Node bit = node >> spare_bits_;
    words_[bit / 64] |= std::uint64_t{1} << (bit % 64);
    used_pages_[bit / kPageBits] = Page::kUsed;
    return true;
  }

  /// In ascending order.
  template <class Visit>
  void ForEach(Visit&& visit) const {
    for (std::size_t page = NextPage(0); page < used_pages_.size(); page = NextPage(page + 1)) {
      ForEachInPage(page, visit);
    }
  }

  /// Visits and removes the members of one page, taking the pages in turn. The set must not be empty.
  template <class Visit>
  void TakePage(Visit&& visit) {
    turn_ = NextPage(turn_ + 1);
    if (turn_ >= used_pages_.size()) turn_ = NextPage(0);
    ForEachInPage(turn_, visit);
    std::fill_n(&words_[turn_ * kPageWords], kPageWords, 0);
    used_pages_[turn_] = Page::kUnused;
  }

  std::uint64_t ResidentBytes() const {
    return static_cast<std::uint64_t>(std::count(used_pages_.begin(), used_pages_.end(), Page::kUsed)) * 4096;
  }

 private:
  friend class NodeRanks;
  static constexpr std::size_t kPageWords = kPageBits / 64;
  // Not a plain byte, whose stores the compiler must assume to change anything.
  enum class Page : std::uint8_t { kUnused, kUsed };

  std::size_t NextPage(std::size_t from) const {
    const Page* start = used_pages_.begin() + std::min(from, used_pages_.size());
    return static_cast<std::size_t>(std::find(start, used_pages_.end(), Page::kUsed) - used_pages_.begin());
  }

  template <class Visit>
  void ForEachInPage(std::size_t page, Visit& visit) const {
    for (std::size_t word = page * kPageWords; word < (page + 1) * kPageWords; ++word) {
      for (std::uint64_t bits = words_[word]; bits != 0; bits &= bits - 1) {
        visit(word * 64 + static_cast<unsigned>(std::countr_zero(bits)));
      }
    }
  }

  unsigned spare_bits_;
  MappedVector<Page> used_pages_;
  MappedVector<std::uint64_t> words_;
  std::size_t turn_ = 0;
};

/// Numbers the members of a finished NodeSet densely, in ascending order. It may have up to 2^32.
class NodeRanks {
 public:
  explicit NodeRanks(const NodeSet& set) : words_(set.words_.begin()), before_word_(set.words_.size()) {
    std::uint32_t rank = 0;
    Node last_word = kNoNode;
    set.ForEach([&](Node node) {
      if (std::exchange(last_word, node / 64) != node / 64) before_word_[node / 64] = rank;
      ++rank;
    });
  }

  void Prefetch(Node member) const { __builtin_prefetch(&before_word_[member / 64]); }

  std::uint32_t operator[](Node member) const {
    const std::uint64_t below = words_[member / 64] & ((std::uint64_t{1} << (member % 64)) - 1);
    return before_word_[member / 64] + CountBits(below);
  }

 private:
  /// Baseline x86-64 has no instruction for this, and std::popcount would call a slower routine.
  static std::uint32_t CountBits(std::uint64_t bits) {
    bits -= bits >> 1 & 0x5555'5555'5555'5555;
    bits = (bits & 0x3333'3333'3333'3333) + (bits >> 2 & 0x3333'3333'3333'3333);
    return static_cast<std::uint32_t>(
        ((bits + (bits >> 4)) & 0x0f0f'0f0f'0f0f'0f0f) * 0x0101'0101'0101'0101 >> 56);
  }

  const std::uint64_t* words_;
  MappedVector<std::uint32_t> before_word_;
};

}  // namespace heapcensus
