// The numbers of the HPROF format. Every number in a file is big-endian.

#pragma once

#include <cstdint>
#include <string_view>

namespace heapcensus::hprof {

enum Record : std::uint8_t {
  kString = 0x01,
  kLoadClass = 0x02,
  kFrame = 0x04,
  kTrace = 0x05,
  kHeapDump = 0x0c,
  kSegment = 0x1c,
  kSegmentsEnd = 0x2c,
};

/// What a heap dump or a segment is made of.
enum Item : std::uint8_t {
  kJniGlobalRoot = 0x01,
  kJniLocalRoot = 0x02,
  kFrameRoot = 0x03,
  kNativeStackRoot = 0x04,
  kBootClassRoot = 0x05,
  kThreadBlockRoot = 0x06,
  kMonitorRoot = 0x07,
  kThreadRoot = 0x08,
  kClass = 0x20,
  kInstance = 0x21,
  kObjectArray = 0x22,
  kPrimitiveArray = 0x23,
  kUnknownRoot = 0xff,
};

inline constexpr std::string_view kMagic = "JAVA PROFILE 1.0";
/// A record has room for no more of an array. The JVM cuts a longer one too.
inline constexpr std::uint64_t kLongestArrayBytes = 0xffff'ff00;
inline constexpr std::int32_t kNativeLine = -3;

/// A dump whose primitives are zero has this among its strings, so that no reader takes those for values.
inline constexpr std::string_view kNoValuesMark = "heapcensus: primitive values are left out of this dump";

/// For the users of other tools, String and System have a static field of this name in such a dump.
inline constexpr std::string_view kNoValuesField =
    "<heapcensus left all values out of this dump; --values keeps them>";
/// Our dumps list what the JVM keeps for a class under this name, so it tells them from the JVM's.
inline constexpr std::string_view kKeptByJvm = "<kept by the JVM>";

}  // namespace heapcensus::hprof
