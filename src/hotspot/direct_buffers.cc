// The part of HeapReader that reads java.nio's direct buffers.

#include "hotspot/heap_reader.h"

namespace heapcensus::hotspot {

std::uint64_t HeapReader::DirectBufferBytes(Node node) const {
  const Object buffer = Read(node);
  const auto field = [&](std::string_view declarer, std::string_view name) {
    return buffer.address + metadata().FieldOffset(metadata().Ancestor(Klass(buffer), declarer), name);
  };
  // Slices and duplicates have no cleaner, and a mapped file has a descriptor.
  const Address cleaner = references().InField(field("java/nio/DirectByteBuffer", "cleaner"));
  if (cleaner == 0 || references().InField(field("java/nio/MappedByteBuffer", "fd")) != 0) return 0;
  // A cleaner that has run links to itself.
  const Object owner = Read(NodeAt(cleaner));
  const std::uint32_t next = metadata().FindField(Klass(owner), "next");
  const Address linked = next == 0 ? 0 : references().InField(owner.address + next);
  if (linked != 0 && NodeAt(linked) == NodeAt(cleaner)) return 0;
  return Load<std::uint32_t>(field("java/nio/Buffer", "capacity"));
}

}  // namespace heapcensus::hotspot
