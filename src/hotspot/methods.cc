// The parts of Metadata that name methods and their lines.
#include <cstdint>
#include <optional>
#include <string>

#include "base/java_names.h"
#include "base/text.h"
#include "hotspot/metadata.h"
#include "hotspot/packed_numbers.h"

namespace heapcensus::hotspot {

std::string Metadata::PoolText(Address pool, Address index_at) const {
  const Address index = Load<std::uint16_t>(index_at);
  return index == 0 ? ""
                    : Utf8FromModifiedUtf8(Symbol(Load(pool + layout_.constant_pool_bytes + index * kWord)));
}

// Each class lists the ids that its methods have been given. No address of the JVM's is as low as a number.
Address Metadata::MethodSlot(Address method_id) const {
  if (layout_.method_ids == 0 || method_id >> 32 != 0) return method_id;
  std::call_once(slots_found_, [&] {
    for (const Address klass : AllKlasses()) {
      const Address ids = LayoutHelper(klass) > 0 ? Load(klass + layout_.method_ids) : 0;
      const Address methods = ids == 0 ? 0 : Load(klass + layout_.methods);
      for (Address i = 1; methods != 0 && i <= Load<std::uint32_t>(methods); ++i) {
        const Address slot = methods + i * kWord;
        const Address number =
            Load<std::uint16_t>(Load(Load(slot) + layout_.method_body) + layout_.method_number);
        if (number < Load(ids) && Load(ids + (number + 1) * kWord) != 0)
          method_slots_[Load(ids + (number + 1) * kWord)] = slot;
      }
    }
  });
  const auto found = method_slots_.find(method_id);
  return found == method_slots_.end() ? 0 : found->second;
}

std::string Metadata::MethodName(Address method_id) const {
  method_id = MethodSlot(method_id);
  // The JVM overwrites the id of an unloaded method with 0 or another small number.
  constexpr Address kLowestMethod = 4096;
  if (method_id == 0 || Load(method_id) < kLowestMethod) return "";
  const Address body = Load(Load(method_id) + layout_.method_body);
  const Address pool = Load(body + layout_.method_constants);
  return JavaName(Load(pool + layout_.constants_holder)) + '.' + PoolText(pool, body + layout_.method_name);
}

/// The table follows the bytecodes. Each entry is a step in both numbers: one byte, or an escape and two
/// numbers.
std::optional<std::uint64_t> Metadata::LineOf(Address body, std::int64_t bytecode) const {
  constexpr std::uint8_t kHasLines = 1;
  constexpr std::uint32_t kEscape = 0xff;
  if ((Load<std::uint8_t>(body + layout_.body_flags) & kHasLines) == 0) return std::nullopt;
  PackedNumbers table(body + layout_.body_bytes + Load<std::uint16_t>(body + layout_.code_bytes),
                      layout_.jdk);
  std::optional<std::uint64_t> found;
  std::int64_t best = -1;
  std::int64_t start = 0;
  std::int64_t line = 0;
  for (std::uint32_t step = table.Byte(); step != 0; step = table.Byte()) {
    start += step == kEscape ? table.Signed() : static_cast<std::int32_t>(step >> 3);
    line += step == kEscape ? table.Signed() : static_cast<std::int32_t>(step & 7);
    if (start > bytecode || start < best) continue;
    best = start;
    found = line;
  }
  return found;
}

StackFrame Metadata::DescribeFrame(Address method_id, std::int64_t bytecode) const {
  method_id = MethodSlot(method_id);
  StackFrame frame{MethodName(method_id), "", std::nullopt, bytecode < 0};
  if (frame.method.empty()) return frame;
  const Address body = Load(Load(method_id) + layout_.method_body);
  const Address pool = Load(body + layout_.method_constants);
  const Address holder = layout_.source_file_in_pool ? pool : Load(pool + layout_.constants_holder);
  frame.file = PoolText(pool, holder + layout_.source_file);
  frame.signature = PoolText(pool, body + layout_.method_signature);
  if (!frame.native) frame.line = LineOf(body, bytecode);
  return frame;
}

Address Metadata::CodeOf(std::string_view boot_class, std::string_view method) const {
  for (const Address klass : Klasses(boot_loader_data())) {
    const Address methods = InternalName(klass) == boot_class ? Load(klass + layout_.methods) : 0;
    for (Address i = 1; methods != 0 && i <= Load<std::uint32_t>(methods); ++i) {
      if (ShortName(MethodName(methods + i * kWord)) == method)
        return Load(Load(methods + i * kWord) + layout_.method_code);
    }
  }
  return 0;
}

Range Metadata::Bytecodes(Address method_id) const {
  const Address body = Load(Load(method_id) + layout_.method_body);
  return {body + layout_.body_bytes,
          body + layout_.body_bytes + Load<std::uint16_t>(body + layout_.code_bytes)};
}

}  // namespace heapcensus::hotspot
