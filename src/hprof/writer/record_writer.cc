#include "hprof/writer/record_writer.h"

#include <array>
#include <chrono>
#include <utility>

namespace heapcensus::hprof {

RecordWriter::RecordWriter(DumpSink& sink) : sink_(sink) {
  PutBytes(kMagic);
  PutBytes(".2");
  Put(0, 1);
  Put(8, 4);
  Put(static_cast<std::uint64_t>(std::chrono::system_clock::now().time_since_epoch() /
                                 std::chrono::milliseconds(1)),
      8);
}

void RecordWriter::BeginRecord(Record tag, std::size_t bytes) {
  EndSegment();
  Put(tag, 1);
  Put(0, 4);
  Put(bytes, 4);
}

void RecordWriter::BeginSegment(std::uint64_t first_item_bytes) {
  EndSegment();
  Flush();
  // An item that is larger than the buffer has a segment of its own.
  BeginRecord(kSegment, first_item_bytes);
  if (used_ + first_item_bytes <= buffer_.size()) segment_start_ = used_;
}

void RecordWriter::EndSegment() {
  if (segment_start_ == kNoSegment) return;
  const std::uint32_t length = __builtin_bswap32(static_cast<std::uint32_t>(used_ - segment_start_));
  std::memcpy(&buffer_[std::exchange(segment_start_, kNoSegment) - sizeof length], &length, sizeof length);
}

void RecordWriter::PutBytes(std::string_view bytes) {
  while (!bytes.empty()) {
    if (used_ >= buffer_.size()) Flush();
    const std::size_t length = bytes.copy(buffer_.data() + used_, buffer_.size() - used_);
    used_ += length;
    bytes.remove_prefix(length);
  }
}

void RecordWriter::PutZeros(std::uint64_t count) {
  static constexpr std::array<char, 4096> kZeros{};
  for (; count > kZeros.size(); count -= kZeros.size()) PutBytes({kZeros.data(), kZeros.size()});
  PutBytes({kZeros.data(), count});
}

void RecordWriter::Flush() { sink_.Write({buffer_.data(), std::exchange(used_, 0)}); }

void RecordWriter::Finish() {
  BeginRecord(kSegmentsEnd, 0);
  Flush();
  sink_.Finish();
}

}  // namespace heapcensus::hprof
