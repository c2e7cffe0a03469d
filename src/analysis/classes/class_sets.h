#pragma once

#include <cstdint>
#include <exception>
#include <span>
#include <vector>

#include "base/flat_table.h"
#include "graph/heap_graph.h"

namespace heapcensus {

/// Sets of classes, each stored once and named by a number, with the results of recent operations kept.
class ClassSets {
 public:
  using Id = std::uint32_t;
  static constexpr Id kEmpty = 1;  // 0 is left for the caller's "none".

  /// About 24 MiB. Real heaps need a few thousand sets.
  static constexpr std::size_t kDefaultCapacity = 4 << 20;

  struct Full : std::exception {};

  /// Add ignores all classes but those `taken`. An operation throws Full once the sets take more than
  /// `capacity` 32-bit words.
  ClassSets(std::span<const ClassId> taken, std::size_t capacity);

  Id Add(Id set, ClassId added) { return Recall(Operation::kAdd, set, added); }
  Id Remove(Id set, ClassId removed) { return Recall(Operation::kRemove, set, removed); }
  Id Union(Id a, Id b) { return a == kEmpty ? b : Recall(Operation::kUnion, a, b); }
  Id Intersect(Id a, Id b) { return a == b ? a : Recall(Operation::kIntersect, a, b); }

  /// One more than the highest Id.
  Id limit() const { return static_cast<Id>(starts_.size() - 1); }
  /// In ascending order.
  std::span<const ClassId> Members(Id set) const {
    return {members_.begin() + starts_[set], members_.begin() + starts_[set + 1]};
  }

 private:
  enum class Operation : std::uint32_t { kAdd, kRemove, kUnion, kIntersect };
  static constexpr unsigned kMemoBits = 14;

  struct Memo {
    std::uint64_t operands;
    Operation operation;
    Id result;
  };

  Id Recall(Operation operation, Id a, std::uint32_t b) {
    const std::uint64_t operands = std::uint64_t{a} << 32 | b;
    const std::uint64_t hash = (operands * 4 + static_cast<unsigned>(operation)) * 0x9e3779b97f4a7c15;
    Memo& memo = memos_[hash >> (64 - kMemoBits)];
    if (memo.operands != operands || memo.operation != operation) [[unlikely]] {
      memo = {operands, operation, Compute(operation, a, b)};
    }
    return memo.result;
  }

  Id Compute(Operation operation, Id a, std::uint32_t b);
  Id Intern(std::span<const ClassId> members);

  std::vector<bool> is_taken_;
  std::size_t capacity_;
  MappedVector<Memo> memos_;
  MappedVector<ClassId> members_;
  MappedVector<std::uint32_t> starts_;
  FlatTable<Id> index_;
  std::vector<ClassId> scratch_;
};

}  // namespace heapcensus
