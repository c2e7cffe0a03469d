#include "analysis/waste/sparse_arrays.h"

#include <cstring>
#include <string_view>

namespace heapcensus {
namespace {

// Less is not worth a change, and is most often an accident of small numbers.
constexpr std::uint64_t kLeastSpareBytes = 32;
constexpr std::uint64_t kScatteredPart = 10;

struct Use {
  std::uint64_t used =
      0;  ///< Elements that are not zero. It may stop counting once they are too many to be scattered.
  std::uint64_t end = 0;  ///< Past the last of them.
};

Use UseOfPrimitives(const ArrayView& array) {
  const std::string_view bytes = array.bytes();
  const unsigned width = WidthOf(array.type);
  Use use{0, (bytes.find_last_not_of('\0') + width) / width};
  for (std::uint64_t i = 0; i < use.end && use.used * kScatteredPart <= array.length; ++i) {
    std::uint64_t element = 0;
    std::memcpy(&element, bytes.data() + i * width, width);
    use.used += element != 0 ? 1 : 0;
  }
  return use;
}

Use UseOfReferences(const LiveHeap& live, Node node, const ArrayView& array) {
  Use use{0, array.length};
  live.ForEachEdge(node, [&](Node /*to*/, Edge /*edge*/) { ++use.used; });
  if (use.used == 0) return {};
  while (2 * use.used <= array.length &&
         live.ElementOf(node, static_cast<std::uint32_t>(use.end - 1)) == kNoNode)
    --use.end;
  return use;
}

}  // namespace

Sparseness SparsenessOf(const LiveHeap& live, const ObjectModel& model, Node node, const ArrayView& array) {
  if (array.length == 0) return {};
  const std::uint64_t bytes = model.ArrayBytes(array.type, array.length);
  const Use use =
      array.type == ValueType::kReference ? UseOfReferences(live, node, array) : UseOfPrimitives(array);
  if (use.end == 0) return {bytes, true, false};
  const bool is_scattered = 2 * use.end > array.length;
  if (is_scattered && use.used * kScatteredPart > array.length) return {};
  // A sparse array keeps the elements, and their indexes beside them.
  const std::uint64_t needed =
      is_scattered ? model.ArrayBytes(array.type, use.used) + model.ArrayBytes(ValueType::kInt, use.used)
                   : model.ArrayBytes(array.type, use.end);
  return needed + kLeastSpareBytes <= bytes ? Sparseness{bytes - needed, false, is_scattered} : Sparseness{};
}

}  // namespace heapcensus
