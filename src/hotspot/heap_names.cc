// The parts of HeapReader that name classes, loaders, fields and threads.

#include <set>

#include "base/java_names.h"
#include "base/text.h"
#include "hotspot/heap_reader.h"

namespace heapcensus::hotspot {

Node HeapReader::ClassObject(ClassId id) const {
  const Address mirror = metadata().Mirror(tables_->shapes.Klass(id));
  return mirror == 0 ? kNoNode : NodeAt(mirror);
}

ClassInfo HeapReader::Describe(ClassId id) const {
  const Address klass = tables_->shapes.Klass(id);
  ClassInfo info{metadata().JavaName(klass), std::string(kBootLoaderLabel), kNoNode};
  info.key = klass;
  info.supertypes = metadata().Supertypes(klass);
  info.is_abstract = metadata().IsAbstract(klass);
  const Address loader = metadata().Loader(metadata().LoaderData(klass));
  if (loader == 0) return info;

  info.loader_node = info.loader_object = NodeAt(loader);
  const Object object = Read(info.loader_node);
  const std::string loader_class = metadata().JavaName(Klass(object));
  const Address name = object.shape->loader_name_field;
  info.loader = LoaderLabel(name == 0 ? "" : ReadName(object.address + name), loader_class);
  info.of_jdk_loader = IsJdkLoaderClass(loader_class);
  return info;
}

std::string HeapReader::FieldName(Node node, Edge edge) const {
  if (edge.kind == EdgeKind::kStack) return metadata().MethodName(tables_->method_ids.at(edge.field));
  const Object object = Read(node);
  const bool is_static = edge.kind == EdgeKind::kStaticField;
  const Address holder = is_static ? Load(object.address + layout_.mirror_klass) : Klass(object);
  for (Address klass = holder; klass != 0; klass = metadata().Super(klass)) {
    for (const FieldInfo& field : metadata().Fields(klass)) {
      if (field.offset != edge.field || field.is_static != is_static) continue;
      return (is_static ? metadata().JavaName(klass) + '.' : "") + Utf8FromModifiedUtf8(field.name);
    }
  }
  return "(field of an unloaded class)";
}

std::string HeapReader::ThreadName(Node node) const {
  const Object thread = Read(node);
  return ReadName(thread.address + thread.shape->special_field);
}

/// The text of the String, or on an early JDK 8 the char[], that `slot` refers to.
std::string HeapReader::ReadName(Address slot) const {
  if (references().InField(slot) == 0) return "";
  Object text = Read(NodeAt(references().InField(slot)));
  bool wide = true;
  if (!text.shape->is_array()) {
    const Address string = Klass(text);
    const Address coder = metadata().FindField(string, "coder");
    wide = coder == 0 || Load<std::uint8_t>(text.address + coder) != 0;
    text = Read(NodeAt(references().InField(text.address + metadata().FieldOffset(string, "value"))));
  }
  return JavaText({static_cast<const char*>(Pointer(text.address + text.shape->fixed_bytes)),
                   std::size_t{text.length} << text.shape->element_shift},
                  wide ? TextCoding::kLittleEndian : TextCoding::kLatin1, kMaxNameLength);
}

Address HeapReader::FieldSlot(const Object& object, std::string_view name) const {
  for (Address klass = Klass(object); klass != 0; klass = metadata().Super(klass)) {
    if (const std::uint32_t offset = metadata().FindField(klass, name); offset != 0)
      return object.address + offset;
  }
  return 0;
}

std::vector<Address> HeapReader::ObjectsThatNameLoaders() const {
  std::set<Address> objects;
  for (const Address klass : metadata().AllKlasses()) {
    const Address loader = metadata().Loader(metadata().LoaderData(klass));
    if (loader == 0 || !objects.insert(loader).second) continue;
    const Address field = Read(NodeAt(loader)).shape->loader_name_field;
    const Address name = field == 0 ? 0 : references().InField(loader + field);
    if (name != 0) objects.insert({name, references().InField(FieldSlot(Read(NodeAt(name)), "value"))});
  }
  return {objects.begin(), objects.end()};
}

}  // namespace heapcensus::hotspot
