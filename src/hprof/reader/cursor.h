#pragma once

#include <cstdint>
#include <cstring>
#include <exception>
#include <string_view>

#include "graph/class_layout.h"

namespace heapcensus::hprof {

template <unsigned kBytes>
std::uint64_t BigEndian(const char* at) {
  std::uint64_t number = 0;
  std::memcpy(&number, at, kBytes);
  return __builtin_bswap64(number) >> (64 - 8 * kBytes);
}

inline std::uint64_t BigEndian(const char* at, unsigned bytes) {
  return bytes == 8   ? BigEndian<8>(at)
         : bytes == 4 ? BigEndian<4>(at)
         : bytes == 2 ? BigEndian<2>(at)
                      : BigEndian<1>(at);
}

/// Thrown at a read past the end of the file.
struct CutShort : std::exception {};

/// Throws the Failure for a file that makes no sense at that offset.
[[noreturn]] void Damaged(std::uint64_t offset, std::string_view cause);

/// Reads a dump from some offset on, and trusts nothing in it.
class Cursor {
 public:
  Cursor(std::string_view file, std::uint64_t offset, unsigned id_bytes)
      : file_(file), offset_(offset), id_bytes_(id_bytes) {}

  std::uint64_t offset() const { return offset_; }
  std::uint64_t left() const { return file_.size() - offset_; }
  unsigned id_bytes() const { return id_bytes_; }
  /// The next byte, or 0 at the end.
  std::uint8_t Peek() const { return left() == 0 ? 0 : static_cast<std::uint8_t>(file_[offset_]); }

  std::string_view Bytes(std::uint64_t count) {
    if (count > left()) [[unlikely]]
      throw CutShort();
    offset_ += count;
    return {file_.data() + offset_ - count, count};
  }
  std::uint64_t Number(unsigned bytes) { return BigEndian(Bytes(bytes).data(), bytes); }
  std::uint32_t U4() { return static_cast<std::uint32_t>(Number(4)); }
  std::uint64_t Id() { return Number(id_bytes_); }

  ValueType Type() {
    const auto type = static_cast<ValueType>(Number(1));
    if (type != ValueType::kReference && (type < ValueType::kBoolean || type > ValueType::kLong))
      Damaged(offset_ - 1, "a value has a type that Java lacks");
    return type;
  }
  unsigned WidthOf(ValueType type) const {
    return type == ValueType::kReference ? id_bytes_ : heapcensus::WidthOf(type);
  }

 private:
  std::string_view file_;
  std::uint64_t offset_;
  unsigned id_bytes_;
};

}  // namespace heapcensus::hprof
