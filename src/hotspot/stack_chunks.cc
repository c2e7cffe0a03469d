#include "hotspot/stack_chunks.h"

namespace heapcensus::hotspot {

Address StackChunk::Read(FrameSlot slot, const References& references) const {
  if (slot.narrow || (has_bitmap && references.narrow)) return references.Narrow(slot.address);
  const Address value = Load(slot.address);
  // ZGC keeps a colour in place of the bitmap.
  return references.Decode(
      references.coloured == nullptr ? value : references.coloured->ColouredInChunk(value, Load(stack.end)));
}

void StackChunk::ForEachReference(const References& references,
                                  const std::function<void(FrameSlot)>& visit) const {
  const Address width = references.field_bytes();
  // The innermost frame's saved frame pointer may be a reference too.
  for (Address slot = std::max(stack.begin, frames.begin - 2 * kWord); slot < stack.end; slot += width) {
    const Address bit = (slot - stack.begin) / width;
    if ((Load<std::uint8_t>(stack.end + bit / 8) >> (bit % 8) & 1) != 0) visit({slot, references.narrow});
  }
}

Address StackChunks::Follow(Address slot) const {
  const Address target = heap_.references().InField(slot);
  return target == 0 ? 0 : heap_.AddressOf(heap_.NodeAt(target));
}

Address StackChunks::OffsetOf(Address object, std::string_view field) const {
  const Address slot = heap_.FieldSlot(heap_.Read(heap_.NodeAt(object)), field);
  if (slot == 0 && field != "bottom" && field != "argsize")
    Mismatch("a virtual thread's stack is not in chunks");
  return slot == 0 ? 0 : slot - object;
}

std::vector<StackChunk> StackChunks::Of(Node thread) {
  constexpr std::uint8_t kHasBitmap = 1 << 4;
  std::vector<StackChunk> chunks;
  if (continuation_ == 0) continuation_ = OffsetOf(heap_.AddressOf(thread), "cont");
  const Address continuation = Follow(heap_.AddressOf(thread) + continuation_);
  if (continuation == 0) return chunks;
  if (tail_ == 0) tail_ = OffsetOf(continuation, "tail");
  for (Address chunk = Follow(continuation + tail_); chunk != 0;
       chunk = Follow(chunk + fields_.value().parent)) {
    if (!fields_) {
      fields_ = {OffsetOf(chunk, "parent"), OffsetOf(chunk, "sp"),     OffsetOf(chunk, "pc"),
                 OffsetOf(chunk, "flags"),  OffsetOf(chunk, "bottom"), OffsetOf(chunk, "argsize")};
    }
    const ClassShape& shape = *heap_.Read(heap_.NodeAt(chunk)).shape;
    const auto bytes = [&](Address field) { return Load<std::uint32_t>(chunk + field) * kWord; };
    const Address start = chunk + shape.fixed_bytes;
    const Range stack{start, start + bytes(shape.special_field)};
    // The outermost frame's arguments lie at the end. JDK 21 keeps their size, and later ones where they
    // start.
    const Range frames{start + bytes(fields_->sp), fields_->bottom != 0
                                                       ? start + bytes(fields_->bottom)
                                                       : stack.end - bytes(fields_->argsize)};
    if (frames.begin < frames.end)
      chunks.push_back({stack, frames, Load(chunk + fields_->pc),
                        (Load<std::uint8_t>(chunk + fields_->flags) & kHasBitmap) != 0});
  }
  return chunks;
}

}  // namespace heapcensus::hotspot
