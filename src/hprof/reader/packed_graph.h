#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "base/failure.h"
#include "graph/heap_graph.h"
#include "hprof/reader/index_store.h"

namespace heapcensus::hprof {

/// A dump's classes, lengths and references without its values, in about a sixth of its size. The analyses
/// pass over this many times and in no order, and over the dump itself hardly at all.
///
/// Objects are stored in chunks, each with a table of where its records start. A record is a row of numbers
/// of varying length: the class; for an array, its length; then the references, each as its distance from a
/// node nearby. 0 stands for null in an instance, and for the end in an array, whose nulls are left out.
class PackedGraph {
 public:
  static constexpr Node kChunkNodes = 1 << 17;

  /// Collects the records of one chunk.
  class ChunkWriter {
   public:
    void Start(Node nodes) {
      used_ = nodes * sizeof(std::uint32_t);
      records_ = 0;
      bytes_.resize(std::max(bytes_.size(), used_));
    }
    void StartRecord() {
      if (used_ >> 32 != 0) [[unlikely]]
        throw Failure(StatusCode::kOverBudget, "its arrays have more references than can be indexed");
      const auto offset = static_cast<std::uint32_t>(used_);
      std::memcpy(&bytes_[records_++ * sizeof offset], &offset, sizeof offset);
    }
    void Number(std::uint64_t number) {
      if (used_ + 10 > bytes_.size()) [[unlikely]]
        bytes_.resize(used_ + used_ / 4 + 4096);
      std::uint8_t* at = &bytes_[used_];
      for (; number >= 0x80; number >>= 7) *at++ = static_cast<std::uint8_t>(number | 0x80);
      *at++ = static_cast<std::uint8_t>(number);
      used_ = static_cast<std::size_t>(at - bytes_.data());
    }
    void Reference(Node near, Node to) {
      Number(to == kNoNode ? 0 : to >= near ? (to - near) * 2 + 1 : (near - to) * 2);
    }
    std::span<const std::uint8_t> bytes() const { return {bytes_.data(), used_}; }

   private:
    std::vector<std::uint8_t> bytes_;
    std::size_t used_ = 0;
    std::size_t records_ = 0;
  };

  static std::size_t ChunksFor(Node nodes) { return (nodes + kChunkNodes - 1) / kChunkNodes; }

  PackedGraph() = default;
  /// The chunks are the first tables of `part`.
  PackedGraph(const IndexPart& part, Node nodes) {
    for (std::size_t chunk = 0; chunk < ChunksFor(nodes); ++chunk)
      chunks_.push_back(part.Table<std::uint8_t>(chunk).data());
  }

  const std::uint8_t* RecordOf(Node node) const {
    const std::uint8_t* chunk = chunks_[node / kChunkNodes];
    std::uint32_t offset = 0;
    std::memcpy(&offset, chunk + node % kChunkNodes * sizeof offset, sizeof offset);
    return chunk + offset;
  }

  // These move `at` on.
  static std::uint64_t Number(const std::uint8_t*& at) {
    std::uint64_t number = *at++;
    if (number < 0x80) [[likely]]
      return number;
    number &= 0x7f;
    for (unsigned shift = 7;; shift += 7) {
      number |= std::uint64_t{*at & 0x7fU} << shift;
      if (*at++ < 0x80) return number;
    }
  }
  static Node Reference(Node near, const std::uint8_t*& at) {
    const std::uint64_t number = Number(at);
    return number == 0 ? kNoNode : number % 2 != 0 ? near + number / 2 : near - number / 2;
  }

 private:
  std::vector<const std::uint8_t*> chunks_;
};

}  // namespace heapcensus::hprof
