#pragma once

#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "graph/class_layout.h"
#include "heapcensus/occasion.h"
#include "hotspot/layout.h"

namespace heapcensus::hotspot {

struct FieldInfo {
  std::string_view name;  ///< Modified UTF-8.
  std::uint32_t offset = 0;
  bool is_static = false;
  ValueType type = ValueType::kReference;
  bool is_injected = false;  ///< By the JVM; the class file does not have it.
};

/// Reads HotSpot's class metadata. It follows raw pointers, so only the helper process may use it.
class Metadata {
 public:
  /// Starts from any class, and checks the offsets that the JVM does not export.
  Metadata(const MetadataLayout& layout, const References& references, Address any_klass);

  bool IsKlass(Address klass) const { return Load(klass + layout_.topmost_super) == object_klass_; }
  /// `java/lang/String` or `[B`, in modified UTF-8.
  std::string_view InternalName(Address klass) const { return Symbol(Load(klass + layout_.name)); }
  std::string JavaName(Address klass) const;
  /// `com.acme.Batch.run` for the jmethodID of a running method, or any other pointer to a Method pointer;
  /// empty for 0, and where it cannot be read.
  std::string MethodName(Address method_id) const;
  /// A frame of that method at that bytecode, as a thread dump shows it.
  StackFrame DescribeFrame(Address method_id, std::int64_t bytecode) const;
  /// Where the bytecodes of that method lie. Empty for a native method.
  Range Bytecodes(Address method_id) const;
  /// The class that declares a running method.
  Address HolderOf(Address method_id) const {
    return Load(Load(Load(Load(method_id) + layout_.method_body) + layout_.method_constants) +
                layout_.constants_holder);
  }
  /// The compiled code of a method of one of the boot loader's classes, or 0.
  Address CodeOf(std::string_view boot_class, std::string_view method) const;
  /// Positive for instances, where it gives their size; negative for arrays.
  std::int32_t LayoutHelper(Address klass) const { return Load<std::int32_t>(klass + layout_.layout_helper); }
  /// `klass` or its superclass of that name, else 0.
  Address Ancestor(Address klass, std::string_view name) const;
  Address Super(Address klass) const { return Load(klass + layout_.super); }
  /// 0 for a class that is archived but not loaded.
  Address Mirror(Address klass) const { return Oop(klass + layout_.mirror); }

  /// False for a class that is still being defined, and for what a redefinition leaves of the old version.
  bool IsLoaded(Address klass) const {
    return Mirror(klass) != 0 &&
           (LayoutHelper(klass) < 0 || Load<std::uint8_t>(klass + layout_.init_state) != 0);
  }
  /// An interface, or an abstract class.
  bool IsAbstract(Address klass) const;
  /// The superclass, and the interfaces that `klass` itself names.
  std::vector<Address> Supertypes(Address klass) const;

  /// Declared by `klass` itself, or injected into it by the JVM.
  std::vector<FieldInfo> Fields(Address klass) const;
  /// The offset of an instance field that `klass` declares, else 0.
  std::uint32_t FindField(Address klass, std::string_view name) const;
  /// Like FindField, but the field must exist.
  std::uint32_t FieldOffset(Address klass, std::string_view name) const;
  /// The offsets of the instance references that the collector follows.
  std::vector<std::uint32_t> OopMap(Address klass, std::uint32_t reference_bytes) const;

  /// Of a class that is no array.
  Address ConstantPool(Address klass) const { return Load(klass + layout_.constants); }

  Address LoaderData(Address klass) const { return Load(klass + layout_.loader_data); }
  Address boot_loader_data() const { return LoaderData(object_klass_); }
  /// The ClassLoader object; 0 for the boot loader.
  Address Loader(Address loader_data) const {
    return loader_data == 0 ? 0 : Oop(loader_data + layout_.loader);
  }
  /// What the JVM keeps alive for a loader: its classes, their resolved constants and call sites, its
  /// modules, and the loaders that it depends on.
  std::vector<Address> HeldBy(Address loader_data) const;

  /// Of every loader, arrays included.
  std::vector<Address> AllKlasses() const;
  /// Whether `klass`, which may be any address, is a class in the JVM's archive that is not loaded yet.
  bool IsDormant(Address klass) const;

  /// True once the boot loader has begun to initialize that class.
  bool IsInitialized(std::string_view boot_class) const;

 private:
  std::string_view Symbol(Address symbol) const;
  Address Oop(Address slot) const;
  Address MethodSlot(Address method_id) const;
  std::string PoolText(Address pool, Address index_at) const;
  std::optional<std::uint64_t> LineOf(Address body, std::int64_t bytecode) const;
  std::vector<Address> Klasses(Address loader_data) const;

  const MetadataLayout& layout_;
  const References& references_;
  Address object_klass_;
  mutable std::once_flag slots_found_;
  mutable std::unordered_map<Address, Address> method_slots_;
};

}  // namespace heapcensus::hotspot
