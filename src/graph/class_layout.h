// What a heap can tell about the insides of objects.

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace heapcensus {

/// Numbered as in heap dumps.
enum class ValueType : std::uint8_t {
  kReference = 2,
  kBoolean = 4,
  kChar,
  kFloat,
  kDouble,
  kByte,
  kShort,
  kInt,
  kLong
};

/// Of a primitive.
constexpr unsigned WidthOf(ValueType type) { return 1U << (static_cast<unsigned>(type) & 3); }

struct FieldSpec {
  std::string name;
  ValueType type = ValueType::kReference;
  std::uint32_t key = 0;       ///< For a reference, this is the `field` of its edges.
  std::uint16_t declarer = 0;  ///< Its class's place in the lineage.
};

struct ClassLayout {
  std::vector<std::string> lineage;  ///< Its own name, then those of its superclasses.
  std::vector<FieldSpec> fields;     ///< Of an instance: its own first, then those of each superclass.
  // Only a heap that can be dumped tells these.
  std::vector<FieldSpec> statics = {};      ///< They are read from its Class object.
  std::optional<std::uint32_t> super = {};  ///< A ClassId.
};

struct ArrayView {
  ValueType type = ValueType::kReference;
  std::uint32_t length = 0;
  const char* data = nullptr;  ///< Of primitives, where the heap has them.
  bool big_endian = false;

  std::string_view bytes() const { return {data, data == nullptr ? 0 : std::size_t{length} * WidthOf(type)}; }
};

/// For the first letter of a JVM signature.
constexpr ValueType TypeOfSignature(char letter) {
  const std::size_t place = std::string_view("ZCFDBSIJ").find(letter);
  return place == std::string_view::npos ? ValueType::kReference : static_cast<ValueType>(4 + place);
}

}  // namespace heapcensus
