#include "hotspot/metadata.h"

#include <algorithm>

#include "base/failure.h"
#include "base/java_names.h"
#include "base/text.h"
#include "hotspot/packed_numbers.h"

namespace heapcensus::hotspot {
namespace {

constexpr Address kArrayData = 4;  // A metadata array of small elements: its length, then its data.
constexpr std::uint32_t kStaticFlag = 0x8;

/// A field as the JVM stores it. The indexes are into the class's constant pool or, for an injected
/// field, into the JVM's own symbols.
struct RawField {
  std::uint32_t name_index;
  std::uint32_t signature_index;
  std::uint32_t offset;
  std::uint32_t access_flags;
  bool injected;
};

/// Up to JDK 20: six 16-bit slots a field, then one more for each field with a generic signature.
std::vector<RawField> ReadFieldArray(Address array) {
  constexpr std::uint32_t kInjected = 0x400;
  constexpr std::uint32_t kGeneric = 0x800;
  constexpr unsigned kTagBits = 2;
  std::vector<RawField> fields;
  auto slots = Load<std::uint32_t>(array);
  for (Address first = 0; first + 6 <= slots; first += 6) {
    const auto slot = [&](Address i) -> std::uint32_t {
      return Load<std::uint16_t>(array + kArrayData + (first + i) * 2);
    };
    if ((slot(0) & kGeneric) != 0) --slots;
    fields.push_back(
        {slot(1), slot(2), (slot(5) << 16 | slot(4)) >> kTagBits, slot(0), (slot(0) & kInjected) != 0});
  }
  return fields;
}

/// From JDK 21: a stream of numbers.
std::vector<RawField> ReadFieldStream(Address array, const MetadataLayout& layout) {
  PackedNumbers numbers(array + kArrayData, layout.jdk);
  const Address end = numbers.position() + Load<std::uint32_t>(array);
  const auto next = [&] {
    if (numbers.position() >= end) Mismatch("a class's field table is cut short");
    return numbers.Unsigned();
  };
  const std::uint32_t declared = next();
  std::vector<RawField> fields;
  for (std::uint32_t left = declared + next(); left > 0; --left) {
    RawField field{next(), next(), next(), next(), false};
    const std::uint32_t flags = next();
    field.injected = (flags & layout.injected_flag) != 0;
    for (std::uint32_t operands = flags & layout.flags_with_an_operand; operands != 0;
         operands &= operands - 1)
      next();
    fields.push_back(field);
  }
  return fields;
}

}  // namespace

Metadata::Metadata(const MetadataLayout& layout, const References& references, Address any_klass)
    : layout_(layout), references_(references), object_klass_(Load(any_klass + layout.topmost_super)) {
  if (InternalName(object_klass_) != "java/lang/Object") Mismatch("a class does not extend Object");
  const std::vector<Address> held = HeldBy(boot_loader_data());
  if (Loader(boot_loader_data()) != 0 || std::count(held.begin(), held.end(), Mirror(object_klass_)) == 0) {
    Mismatch("the boot loader does not hold the class Object");
  }
}

std::string_view Metadata::Symbol(Address symbol) const {
  return {static_cast<const char*>(Pointer(symbol + layout_.symbol_body)),
          Load<std::uint16_t>(symbol + layout_.symbol_length)};
}

Address Metadata::Oop(Address slot) const {
  const Address value = Load(slot);
  return layout_.direct_oops || value == 0 ? value : references_.Wide(value);
}

std::string Metadata::JavaName(Address klass) const {
  return JavaNameOfInternal(Utf8FromModifiedUtf8(InternalName(klass)));
}

Address Metadata::Ancestor(Address klass, std::string_view name) const {
  while (klass != 0 && InternalName(klass) != name) klass = Super(klass);
  return klass;
}

std::vector<FieldInfo> Metadata::Fields(Address klass) const {
  const Address table = Load(klass + layout_.fields);
  const Address pool = Load(klass + layout_.constants) + layout_.constant_pool_bytes;
  std::vector<FieldInfo> fields;
  for (const RawField& raw :
       layout_.fields_are_a_stream ? ReadFieldStream(table, layout_) : ReadFieldArray(table)) {
    const Address symbols = raw.injected ? layout_.vm_symbols : pool;
    const std::string_view signature = Symbol(Load(symbols + raw.signature_index * kWord));
    fields.push_back({Symbol(Load(symbols + raw.name_index * kWord)), raw.offset,
                      (raw.access_flags & kStaticFlag) != 0, TypeOfSignature(signature.at(0)), raw.injected});
  }
  return fields;
}

std::uint32_t Metadata::FindField(Address klass, std::string_view name) const {
  for (const FieldInfo& field : Fields(klass)) {
    if (field.name == name && !field.is_static) return field.offset;
  }
  return 0;
}

std::uint32_t Metadata::FieldOffset(Address klass, std::string_view name) const {
  const std::uint32_t offset = FindField(klass, name);
  if (offset == 0) Mismatch(fmt::format("{} has no field {}", JavaName(klass), name));
  return offset;
}

std::vector<std::uint32_t> Metadata::OopMap(Address klass, std::uint32_t reference_bytes) const {
  const auto words = [&](Address field) { return Load<std::uint32_t>(klass + field) * kWord; };
  const Address first =
      klass + layout_.instance_klass_bytes + words(layout_.vtable_words) + words(layout_.itable_words);
  std::vector<std::uint32_t> offsets;
  for (Address block = first; block < first + words(layout_.oop_map_words); block += kWord) {
    const auto count = Load<std::uint32_t>(block + 4);
    if (count > static_cast<std::uint32_t>(LayoutHelper(klass)))
      Mismatch("a class's reference map is too long");
    for (std::uint32_t i = 0; i < count; ++i)
      offsets.push_back(Load<std::uint32_t>(block) + i * reference_bytes);
  }
  return offsets;
}

std::vector<Address> Metadata::Klasses(Address loader_data) const {
  std::vector<Address> klasses;
  for (Address at = Load(loader_data + layout_.klasses); at != 0; at = Load(at + layout_.next_in_loader)) {
    klasses.push_back(at);
  }
  return klasses;
}

std::vector<Address> Metadata::HeldBy(Address loader_data) const {
  // Handles come in linked chunks: 32 slots, the number in use, and the next chunk.
  constexpr Address kSlots = 32;
  std::vector<Address> held;
  for (Address chunk = Load(loader_data + layout_.handles); chunk != 0;
       chunk = Load(chunk + (kSlots + 1) * kWord)) {
    const auto used = Load<std::uint32_t>(chunk + kSlots * kWord);
    if (used > kSlots) Mismatch("a loader's handles are not in chunks of 32");
    for (Address i = 0; i < used; ++i) held.push_back(references_.Wide(chunk + i * kWord));
  }
  if (layout_.direct_oops) {
    held.push_back(Load(loader_data + layout_.loader + kWord));
    for (const Address klass : Klasses(loader_data)) held.push_back(Mirror(klass));
  }
  std::erase(held, 0);
  return held;
}

bool Metadata::IsInitialized(std::string_view boot_class) const {
  // Allocated, loaded and linked come first. Some JDKs add a state for linking, which errs towards true.
  constexpr std::uint8_t kLinked = 2;
  const std::vector<Address> klasses = Klasses(boot_loader_data());
  return std::any_of(klasses.begin(), klasses.end(), [&](Address klass) {
    return InternalName(klass) == boot_class && Load<std::uint8_t>(klass + layout_.init_state) > kLinked;
  });
}

std::vector<Address> Metadata::AllKlasses() const {
  std::vector<Address> all;
  for (Address at = Load(layout_.first_loader_data); at != 0; at = Load(at + layout_.next_loader_data)) {
    const std::vector<Address> klasses = Klasses(at);
    all.insert(all.end(), klasses.begin(), klasses.end());
  }
  return all;
}

bool Metadata::IsDormant(Address klass) const {
  const CheckedReader reader;
  return reader.TryLoad(klass + layout_.topmost_super) == object_klass_ &&
         reader.TryLoad(klass + layout_.loader_data) == 0U;
}

bool Metadata::IsAbstract(Address klass) const {
  constexpr std::uint16_t kAbstractFlag = 0x400;
  return LayoutHelper(klass) >= 0 && (Load<std::uint16_t>(klass + layout_.access_flags) & kAbstractFlag) != 0;
}

std::vector<Address> Metadata::Supertypes(Address klass) const {
  std::vector<Address> supertypes{Super(klass)};
  const Address interfaces = LayoutHelper(klass) < 0 ? 0 : Load(klass + layout_.interfaces);
  for (Address i = 1; interfaces != 0 && i <= Load<std::uint32_t>(interfaces); ++i)
    supertypes.push_back(Load(interfaces + i * kWord));
  return supertypes;
}

}  // namespace heapcensus::hotspot
