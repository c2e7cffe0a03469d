#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "base/mapped_memory.h"
#include "graph/heap_graph.h"

namespace heapcensus {

/// Baseline x86-64 has no instruction for this, and std::popcount would call a slower routine.
inline std::uint32_t CountBits(std::uint64_t bits) {
  bits -= bits >> 1 & 0x5555'5555'5555'5555;
  bits = (bits & 0x3333'3333'3333'3333) + (bits >> 2 & 0x3333'3333'3333'3333);
  return static_cast<std::uint32_t>(((bits + (bits >> 4)) & 0x0f0f'0f0f'0f0f'0f0f) * 0x0101'0101'0101'0101 >>
                                    56);
}

/// A bitmap of nodes. Only the pages that hold a member cost memory, or time to iterate.
class NodeSet {
 public:
  /// A page holds at most this many members.
  static constexpr std::size_t kPageBits = std::size_t{4096} * 8;

  /// With `spare_bits`, the set is smaller but can only be asked about objects, and gives its members without
  /// those bits.
  explicit NodeSet(Node limit, unsigned spare_bits = 0)
      : spare_bits_(spare_bits),
        used_pages_((limit >> spare_bits) / kPageBits + 1),
        words_(used_pages_.size() * kPageWords) {}

  bool Contains(Node node) const {
    const Node bit = node >> spare_bits_;
    return (__atomic_load_n(&words_[bit / 64], __ATOMIC_ACQUIRE) >> (bit % 64) & 1) != 0;
  }

  void Prefetch(Node node) const { __builtin_prefetch(&words_[(node >> spare_bits_) / 64]); }

  /// True if `node` is new.
  bool Insert(Node node) {
    const Node bit = node >> spare_bits_;
    const std::uint64_t mask = std::uint64_t{1} << (bit % 64);
    std::uint64_t& word = words_[bit / 64];
    if ((word & mask) != 0) return false;
    word |= mask;
    if (used_pages_[bit / kPageBits] != Page::kUsed) [[unlikely]]
      used_pages_[bit / kPageBits] = Page::kUsed;
    return true;
  }

  void Erase(Node node) {
    words_[(node >> spare_bits_) / 64] &= ~(std::uint64_t{1} << ((node >> spare_bits_) % 64));
  }

  /// Insert for several threads, of which exactly one gets true.
  bool InsertAtomically(Node node) {
    if (Contains(node)) return false;
    const Node bit = node >> spare_bits_;
    const std::atomic_ref page(used_pages_[bit / kPageBits]);
    if (page.load(std::memory_order_relaxed) != Page::kUsed) [[unlikely]]
      page.store(Page::kUsed, std::memory_order_relaxed);
    const std::uint64_t mask = std::uint64_t{1} << (bit % 64);
    return (std::atomic_ref(words_[bit / 64]).fetch_or(mask) & mask) == 0;
  }

  /// The first member from `node` on, or kNoNode. Not for a set with spare bits.
  Node Next(Node node) const {
    for (std::size_t word = node / 64; word / kPageWords < pages(); node = ++word * 64) {
      if (used_pages_[word / kPageWords] != Page::kUsed) {
        word |= kPageWords - 1;
      } else if (const std::uint64_t bits = words_[word] >> (node % 64); bits != 0) {
        return node + static_cast<unsigned>(std::countr_zero(bits));
      }
    }
    return kNoNode;
  }

  /// For storing a set, and for filling an empty one of the same size from that.
  std::span<const std::uint64_t> words() const { return {words_.begin(), words_.size()}; }
  void Assign(std::span<const std::uint64_t> words) {
    for (std::size_t index = 0; index < std::min(words.size(), words_.size()); ++index) {
      if (words[index] == 0) continue;
      words_[index] = words[index];
      used_pages_[index / kPageWords] = Page::kUsed;
    }
  }

  std::size_t pages() const { return used_pages_.size(); }

  /// In ascending order.
  template <class Visit>
  void ForEach(Visit&& visit) const {
    ForEachInPages(0, pages(), visit);
  }

  template <class Visit>
  void ForEachInPages(std::size_t first, std::size_t end, Visit&& visit) const {
    for (std::size_t page = first; page < std::min(end, pages()); ++page) {
      if (used_pages_[page] == Page::kUsed) ForEachInPage(page, visit);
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

  std::uint64_t Count() const {
    std::uint64_t count = 0;
    ForEachWord([&](std::size_t /*index*/, std::uint64_t word) { count += CountBits(word); });
    return count;
  }

  std::uint64_t ResidentBytes() const {
    return static_cast<std::uint64_t>(std::count(used_pages_.begin(), used_pages_.end(), Page::kUsed)) *
           std::max(kPageBits / 8, PageBytes());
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
  void ForEachWord(Visit visit) const {
    for (std::size_t page = NextPage(0); page < pages(); page = NextPage(page + 1)) {
      for (std::size_t word = page * kPageWords; word < (page + 1) * kPageWords; ++word)
        visit(word, words_[word]);
    }
  }

  template <class Visit>
  void ForEachInPage(std::size_t page, Visit& visit) const {
    for (std::size_t word = page * kPageWords; word < (page + 1) * kPageWords; ++word) {
      for (std::uint64_t bits = words_[word]; bits != 0; bits &= bits - 1) {
        visit((word * 64 + static_cast<unsigned>(std::countr_zero(bits))) << spare_bits_);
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
  explicit NodeRanks(const NodeSet& set)
      : spare_bits_(set.spare_bits_), words_(set.words_.begin()), before_word_(set.words_.size()) {
    std::uint32_t rank = 0;
    set.ForEachWord([&](std::size_t index, std::uint64_t word) {
      if (word != 0) before_word_[index] = std::exchange(rank, rank + CountBits(word));
    });
  }

  void Prefetch(Node member) const { __builtin_prefetch(&before_word_[(member >> spare_bits_) / 64]); }

  std::uint32_t operator[](Node member) const {
    const Node bit = member >> spare_bits_;
    return before_word_[bit / 64] + CountBits(words_[bit / 64] & ((std::uint64_t{1} << (bit % 64)) - 1));
  }

 private:
  unsigned spare_bits_;
  const std::uint64_t* words_;
  MappedVector<std::uint32_t> before_word_;
};

}  // namespace heapcensus
