#include "hotspot/stack_chunks.h"

namespace heapcensus::hotspot {
namespace {

constexpr std::string_view kChunk = "jdk/internal/vm/StackChunk";
constexpr std::uint8_t kHasBitmap = 1 << 4;
constexpr Address kWordsBelowStackPointer = 2;  // The return address and the saved frame pointer.

}  // namespace

Address StackChunks::Field(Address object, std::uint32_t& offset, std::string_view declarer,
                           std::string_view name) const {
  if (offset == 0) {
    const Address klass = heap_.metadata().Ancestor(heap_.Klass(heap_.Read(heap_.NodeAt(object))), declarer);
    if (klass == 0) Mismatch("a virtual thread's stack is not in chunks");
    offset = heap_.metadata().FieldOffset(klass, name);
  }
  return object + offset;
}

Address StackChunks::Follow(Address slot) const {
  const Address target = heap_.references().InField(slot);
  return target == 0 ? 0 : heap_.AddressOf(heap_.NodeAt(target));
}

bool StackChunks::ForEachLocal(Node thread, const std::function<void(Address)>& on_local) {
  const Address continuation =
      Follow(Field(heap_.AddressOf(thread), continuation_, "java/lang/VirtualThread", "cont"));
  if (continuation == 0) return true;
  bool all_read = true;
  for (Address chunk = Follow(Field(continuation, tail_, "jdk/internal/vm/Continuation", "tail")); chunk != 0;
       chunk = Follow(Field(chunk, parent_, kChunk, "parent"))) {
    const Address top = Load<std::uint32_t>(Field(chunk, stack_pointer_, kChunk, "sp"));
    const ClassShape& shape = *heap_.Read(heap_.NodeAt(chunk)).shape;
    const Address words = Load<std::uint32_t>(chunk + shape.special_field);
    if (top >= words) continue;
    if ((Load<std::uint8_t>(Field(chunk, flags_, kChunk, "flags")) & kHasBitmap) == 0) {
      all_read = false;
      continue;
    }
    const Address stack = chunk + shape.fixed_bytes;
    const Address bitmap = stack + words * kWord;
    const Address slots_in_word = kWord / heap_.references().field_bytes();
    const Address first = (top - std::min(top, kWordsBelowStackPointer)) * slots_in_word;
    for (Address slot = first; slot < words * slots_in_word; ++slot) {
      if ((Load<std::uint8_t>(bitmap + slot / 8) >> (slot % 8) & 1) == 0) continue;
      if (const Address local = Follow(stack + slot * heap_.references().field_bytes()); local != 0)
        on_local(local);
    }
  }
  return all_read;
}

}  // namespace heapcensus::hotspot
