#pragma once

#include <cstdint>

#include "hotspot/memory.h"

namespace heapcensus::hotspot {

/// Reads HotSpot's streams of numbers, in which each takes one to five bytes.
class PackedNumbers {
 public:
  /// From JDK 20 on, no byte of a number is zero.
  PackedNumbers(Address start, int jdk) : at_(start), lowest_byte_(jdk >= 20 ? 1 : 0) {}

  std::uint32_t Byte() { return Load<std::uint8_t>(at_++); }

  std::uint32_t Unsigned() {
    constexpr std::uint32_t kFirstThatContinues = 192;
    std::uint32_t number = 0;
    for (unsigned shift = 0;; shift += 6) {
      const std::uint32_t byte = Byte();
      number += (byte - lowest_byte_) << shift;
      if (byte < kFirstThatContinues || shift == 24) return number;
    }
  }

  /// The sign is in the lowest bit.
  std::int32_t Signed() {
    const std::uint32_t number = Unsigned();
    return static_cast<std::int32_t>(number >> 1 ^ (0 - (number & 1)));
  }

  Address position() const { return at_; }

 private:
  Address at_;
  std::uint32_t lowest_byte_;
};

}  // namespace heapcensus::hotspot
