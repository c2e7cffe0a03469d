#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

#include "hprof/format.h"
#include "hprof/writer/dump_sink.h"

namespace heapcensus::hprof {

/// Puts records and items into a buffer, and the items into segments, none of which splits an item.
class RecordWriter {
 public:
  /// Writes the file's header. Identifiers have 8 bytes.
  explicit RecordWriter(DumpSink& sink);

  void BeginRecord(Record tag, std::size_t bytes);
  /// `bytes` are to follow the tag, and must be below 4 GiB.
  void BeginItem(Item tag, std::uint64_t bytes) {
    if (segment_start_ == kNoSegment || used_ + bytes + 1 > buffer_.size()) [[unlikely]]
      BeginSegment(bytes + 1);
    Put(tag, 1);
  }

  void Put(std::uint64_t number, unsigned bytes) {
    if (used_ + sizeof number > buffer_.size() + kSlack) [[unlikely]]
      Flush();
    const std::uint64_t big_endian = __builtin_bswap64(number << (64 - 8 * bytes));
    std::memcpy(buffer_.data() + used_, &big_endian, sizeof big_endian);
    used_ += bytes;
  }
  void PutId(std::uint64_t id) { Put(id, 8); }
  void PutBytes(std::string_view bytes);
  void PutZeros(std::uint64_t count);

  /// Writes the record that ends the dump, and finishes the sink.
  void Finish();

 private:
  static constexpr std::size_t kNoSegment = ~std::size_t{0};
  static constexpr std::size_t kSlack = 8;  // Put always stores 8 bytes.
  static constexpr std::size_t kBufferBytes = 256 << 10;

  void BeginSegment(std::uint64_t first_item_bytes);
  void EndSegment();
  void Flush();

  DumpSink& sink_;
  std::vector<char> memory_ = std::vector<char>(kBufferBytes + kSlack);
  std::span<char> buffer_{memory_.data(), kBufferBytes};
  std::size_t used_ = 0;
  std::size_t segment_start_ = kNoSegment;  // Of the one in the buffer whose length is not known yet.
};

}  // namespace heapcensus::hprof
