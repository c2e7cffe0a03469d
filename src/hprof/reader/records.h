// The outline of a dump file: its names and stack traces, and where its heap lies.

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "hprof/format.h"
#include "hprof/reader/cursor.h"
#include "hprof/reader/dump_file.h"

namespace heapcensus::hprof {

struct FrameRecord {
  std::uint64_t method = 0;
  std::uint64_t file = 0;
  std::uint32_t class_serial = 0;
  std::int32_t line = 0;
  std::uint64_t signature = 0;
};

struct Outline {
  std::string_view file;
  unsigned id_bytes = 8;
  std::uint64_t time_millis = 0;
  bool has_values = true;
  bool is_ours = false;  ///< heapcensus wrote it.
  std::unordered_map<std::uint64_t, std::string_view> strings;
  std::unordered_map<std::uint64_t, std::uint64_t> class_names;      ///< By the class's identifier,
  std::unordered_map<std::uint32_t, std::uint64_t> names_by_serial;  ///< and by its serial number.
  std::unordered_map<std::uint64_t, FrameRecord> frames;
  std::unordered_map<std::uint32_t, std::string_view> traces;  ///< The identifiers of each one's frames.

  std::vector<Stretch> heap;  ///< The items of the last dump in the file.
  std::size_t dumps = 0;
  std::size_t parts = 0;  ///< How many further files were read with it.
  /// Set if the file ends within that dump: how many bytes its last record lacks, or 0 if that is not known.
  std::optional<std::uint64_t> missing_bytes;

  /// In UTF-8; empty if the file lacks it.
  std::string Text(std::uint64_t id) const;
  Cursor At(std::uint64_t offset) const { return {file, offset, id_bytes}; }
};

/// Whether to step over a record of the heap by its length. An old JVM's lengths wrap at 4 GiB, and a damaged
/// file's lead anywhere, so what fails without care is tried again with it.
enum class Care { kTrustLengths, kReadEveryItem };

/// Throws a Failure if the file is damaged, or has no heap.
Outline ReadOutline(const DumpBytes& bytes, Care care, const Progress& progress);

/// One item, as far as all kinds are alike.
struct ItemHead {
  Item tag;
  std::uint64_t offset;
  std::uint64_t id;
  std::uint64_t class_id = 0;  ///< Of an instance, or an array of references.

  bool is_object() const { return tag >= kClass && tag <= kPrimitiveArray; }
};

ItemHead ReadAnyItem(Cursor& cursor);

/// Moves past the item. Most are instances, which this reads in line.
inline ItemHead ReadItem(Cursor& cursor) {
  constexpr unsigned kHeadBytes = 25;
  if (cursor.Peek() != kInstance || cursor.id_bytes() != 8) return ReadAnyItem(cursor);
  const std::uint64_t offset = cursor.offset();
  const char* head = cursor.Bytes(kHeadBytes).data();
  cursor.Bytes(BigEndian<4>(head + 21));
  return {kInstance, offset, BigEndian<8>(head + 1), BigEndian<8>(head + 13)};
}

struct StaticValue {
  std::uint64_t name = 0;
  ValueType type = ValueType::kReference;
  std::uint64_t bits = 0;
};

struct ClassItem {
  std::uint64_t super = 0;
  std::uint64_t loader = 0;
  std::vector<std::uint64_t> held;  ///< Its signers, its protection domain and its constants.
  std::vector<StaticValue> statics;
  std::vector<std::pair<std::uint64_t, ValueType>> fields;
};

/// The cursor stands after the class's identifier.
ClassItem ReadClass(Cursor& cursor);

}  // namespace heapcensus::hprof
