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
inline constexpr std::int32_t kNativeLine = -3;

/// A dump whose primitives are zero has this among its strings, so that no reader takes those for values.
inline constexpr std::string_view kNoValuesMark = "heapcensus: primitive values are left out of this dump";

/// The fields in which the JDK's collections count their entries. Such a dump keeps them.
inline bool IsCountField(std::string_view declarer, std::string_view field) {
  if (declarer.ends_with("ConcurrentHashMap$CounterCell")) return field == "value";
  const bool counts = field == "size" || field == "count" || field == "elementCount" ||
                      field == "baseCount" || field == "head" || field == "tail";
  const bool is_collection = declarer.ends_with("Map") || declarer.ends_with("List") ||
                             declarer.ends_with("Queue") || declarer.ends_with("Deque") ||
                             declarer.ends_with("Vector") || declarer.ends_with("Hashtable") ||
                             declarer.starts_with("java.util.ImmutableCollections");
  return counts && is_collection &&
         (declarer.starts_with("java.util.") || declarer == "java.lang.ThreadLocal$ThreadLocalMap");
}

}  // namespace heapcensus::hprof
