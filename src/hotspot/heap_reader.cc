#include "hotspot/heap_reader.h"

#include "base/failure.h"
#include "base/java_names.h"
#include "hotspot/spaces.h"

namespace heapcensus::hotspot {

HeapReader::Tables::Tables(const Layout& layout, Address any_object)
    : metadata(layout.metadata, layout.objects.references, KlassInHeader(layout.objects, any_object)),
      shapes(layout.objects, metadata) {}

HeapReader::HeapReader(const Layout& layout, std::span<const ReportedRoot> roots) : layout_(layout.objects) {
  for (const ReportedRoot& root : roots) {
    if (!layout_.heap.Contains(root.address)) Mismatch("a root is not in the heap");
  }
  tables_ = std::make_shared<Tables>(layout, AddressOf(NodeAt(roots.front().address)));
  for (const ReportedRoot& root : roots) {
    const Node node = NodeAt(root.address);
    const Object object = Read(node);
    if (object.bytes != root.bytes) {
      Mismatch(fmt::format("a {} has {} bytes, not {}", metadata().JavaName(Klass(object)), root.bytes,
                           object.bytes));
    }
    if (root.thread == 0) {
      tables_->roots.push_back({node, root.kind});
      continue;
    }
    const Kind owner = Read(NodeAt(root.thread)).shape->kind;
    if (owner != Kind::kThread && owner != Kind::kVirtualThread)
      Mismatch("a stack does not follow its thread");
    std::vector<Address>& ids = tables_->method_ids;
    if (ids.empty() || ids.back() != root.method_id) ids.push_back(root.method_id);
    tables_->stacks.Add(NodeAt(root.thread), node,
                        {EdgeKind::kStack, static_cast<std::uint32_t>(ids.size() - 1)});
  }
  tables_->stacks.Sort();
  for (const Address held : metadata().HeldBy(metadata().boot_loader_data())) {
    tables_->roots.push_back({NodeAt(held), RootKind::kBootLoader});
  }
}

Node HeapReader::NodeOfHandle(const void* handle) const {
  const Address object = references().InHandle(handle);
  return object == 0 ? kNoNode : NodeAt(object);
}

HeapReader HeapReader::ForThread(unsigned thread) const {
  HeapReader copy = *this;
  copy.ring_ = &RingOfThread(thread);
  return copy;
}

[[gnu::noinline]] Address HeapReader::Forwardee(Address address) const {
  const Address moved = References::Forwardee(address);
  if (moved != address) tables_->met_forwarding.store(true, std::memory_order_relaxed);
  return moved;
}

void HeapReader::ThrowStray(Address address) {
  throw std::runtime_error(fmt::format("a reference leads to {:#x}, outside the heap", address));
}

Address HeapReader::LoadedKlass(Address mirror) const {
  const Address klass = Load(mirror + layout_.mirror_klass);
  const Address its_mirror = klass == 0 || !metadata().IsLoaded(klass) ? 0 : metadata().Mirror(klass);
  return its_mirror != 0 && NodeAt(its_mirror) == NodeAt(mirror) ? klass : 0;
}

std::uint64_t HeapReader::SpecialBytes(Address address, const ClassShape& shape) const {
  if (shape.kind == Kind::kMirror) {
    // A class without instances is known from here on, and counts 0.
    if (const Address klass = tables_->looks_for_classes ? LoadedKlass(address) : 0; klass != 0)
      tables_->shapes.Number(klass);
    return MirrorBytes(address);
  }
  if (shape.kind != Kind::kStackChunk) return shape.fixed_bytes;
  // The frames, then a bitmap with a bit for each place where a reference could lie.
  const Address stack_words = Load<std::uint32_t>(address + shape.special_field);
  const Address bitmap_words = AlignUp(stack_words * (references().narrow ? 2 : 1), 64) / 64;
  return Aligned(shape.fixed_bytes + (stack_words + bitmap_words) * kWord);
}

Address HeapReader::LoaderDataOf(Address loader) const {
  if (loader == 0) return metadata().boot_loader_data();
  const Object object = Read(NodeAt(loader));
  if (object.shape->kind != Kind::kLoader) Mismatch("a class's loader is no ClassLoader");
  return Load(object.address + object.shape->special_field);
}

std::vector<std::pair<Node, Edge>> HeapReader::SpecialEdges(Address address, const ClassShape& shape) const {
  std::vector<std::pair<Node, Edge>> edges;
  const auto add = [&](Address target, Edge edge) {
    if (target != 0) edges.emplace_back(NodeAt(target), edge);
  };
  const auto add_held_by = [&](Address loader_data) {
    if (loader_data == 0) return;
    for (const Address held : metadata().HeldBy(loader_data)) add(held, {});
  };

  if (shape.kind == Kind::kSoftReference) {
    add(references().InField(address + shape.special_field), {EdgeKind::kSoft, shape.special_field});
  } else if (shape.kind == Kind::kLoader) {
    add_held_by(Load(address + shape.special_field));
  } else if (shape.kind == Kind::kThread || shape.kind == Kind::kVirtualThread) {
    Stacks().ForEachFrom(NodeAt(address), [&](Node to, Edge edge) { edges.emplace_back(to, edge); });
  } else if (shape.kind == Kind::kMirror) {
    const auto statics = Load<std::uint32_t>(address + layout_.mirror_static_references);
    for (std::uint32_t i = 0; i < statics; ++i) {
      const std::uint32_t offset = shape.fixed_bytes + i * references().field_bytes();
      add(references().InField(address + offset), {EdgeKind::kStaticField, offset});
    }
    const Address klass = LoadedKlass(address);
    const Address loader_data = klass == 0 ? 0 : metadata().LoaderData(klass);
    const Address loader = metadata().Loader(loader_data);
    add(loader, {});
    // A hidden class that can unload alone has loader data of its own.
    if (loader_data != LoaderDataOf(loader)) add_held_by(loader_data);
  }
  return edges;
}

void HeapReader::KeepOnly(const NodeSet& live, bool array_contents_too) const {
  // Some references still lead through objects' old copies, which are not in `live`.
  if (tables_->met_forwarding) return;
  constexpr Address kWorthReleasing = 64 << 10;
  constexpr Address kNameBytes =
      64 + 2 * kMaxNameLength;  // Of a primitive array, only the start of a text is ever read.
  Address last = 0;
  const auto release_until = [&](Address next) {
    if (next - last < kWorthReleasing) return;
    if (last == 0) return ReleasePages({layout_.heap.begin, next});
    const Object object = Read(NodeAt(last));
    ReleasePages({last + (object.shape->kind == Kind::kPrimitiveArray && !array_contents_too ? kNameBytes
                                                                                             : object.bytes),
                  next});
  };
  live.ForEach([&](Node node) {
    release_until(AddressOf(node));
    last = AddressOf(node);
  });
  release_until(layout_.heap.end);
}

}  // namespace heapcensus::hotspot
