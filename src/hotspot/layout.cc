#include "hotspot/layout.h"

#include <bit>

namespace heapcensus::hotspot {
namespace {

constexpr int kLastJdkWithDirectMethodIds = 25;

unsigned LoadUnsigned(Address address) { return Load<std::uint32_t>(address); }

void ReadHeaders(const VmStructs& vm, ObjectLayout& layout) {
  layout.compact_headers = vm.IsOn("UseCompactObjectHeaders");
  const bool narrow_classes =
      layout.compact_headers || vm.Flag<bool>("UseCompressedClassPointers").value_or(true);
  if (layout.compact_headers) {
    layout.class_word_shift = static_cast<unsigned>(vm.Get({"markWord::klass_shift"}));
    layout.array_length = kWord;
  } else {
    layout.class_word = vm.Get({"oopDesc::_metadata._klass", "oopDesc::_compressed_klass"});
    layout.array_length = layout.class_word + (narrow_classes ? 4 : kWord);
  }
  if (!narrow_classes) return;
  layout.class_mask = 0xffff'ffff;
  layout.klass_base =
      Load(vm.Get({"CompressedKlassPointers::_base", "CompressedKlassPointers::_narrow_klass._base",
                   "Universe::_narrow_klass._base"}));
  layout.klass_shift =
      LoadUnsigned(vm.Get({"CompressedKlassPointers::_shift", "CompressedKlassPointers::_narrow_klass._shift",
                           "Universe::_narrow_klass._shift"}));
}

ObjectLayout ReadObjectLayout(const VmStructs& vm) {
  ObjectLayout layout;
  const Address reserved = Load(vm.Get({"Universe::_collectedHeap"})) + vm.Get({"CollectedHeap::_reserved"});
  layout.heap.begin = CheckedLoad(reserved + vm.Get({"MemRegion::_start"}));
  layout.heap.end = layout.heap.begin + CheckedLoad(reserved + vm.Get({"MemRegion::_word_size"})) * kWord;
  // 32 or 64 bits wide, depending on the JDK; on a little-endian machine either reads as 32.
  layout.alignment_shift =
      static_cast<unsigned>(std::countr_zero(vm.Flag<std::uint32_t>("ObjectAlignmentInBytes").value_or(8)));
  layout.references.may_be_forwarded = vm.IsOn("UseShenandoahGC");

  layout.references.narrow = vm.IsOn("UseCompressedOops");
  if (layout.references.narrow) {
    layout.references.base = Load(vm.Get(
        {"CompressedOops::_base", "CompressedOops::_narrow_oop._base", "Universe::_narrow_oop._base"}));
    layout.references.shift = LoadUnsigned(vm.Get(
        {"CompressedOops::_shift", "CompressedOops::_narrow_oop._shift", "Universe::_narrow_oop._shift"}));
  }
  ReadHeaders(vm, layout);
  layout.model = {
      static_cast<unsigned>(layout.array_length),
      layout.references.field_bytes(),
      1U << layout.alignment_shift,
      vm.Jdk() < 23,
      vm.Jdk() >= 15,
      vm.Jdk() >= 25 && !layout.compact_headers,
      !layout.references.narrow && !vm.IsOn("UseZGC") && layout.heap.bytes() < kMostNarrowHeapBytes};

  if (vm.IsOn("UseG1GC") || vm.IsOn("UseShenandoahGC")) {
    const auto size = vm.IsOn("UseG1GC") ? vm.Find({"G1HeapRegion::GrainBytes", "HeapRegion::GrainBytes"})
                                         : vm.Find({"ShenandoahHeapRegion::RegionSizeBytes"});
    layout.model.region_bytes = size ? Load(*size) : 0;
    layout.model.shares_regions_up_to = vm.IsOn("UseG1GC") ? 0.5 : 1;
  }

  layout.mirror_klass = LoadUnsigned(vm.Get({"java_lang_Class::_klass_offset"}));
  layout.mirror_words = LoadUnsigned(vm.Get({"java_lang_Class::_oop_size_offset"}));
  layout.mirror_static_references = LoadUnsigned(vm.Get({"java_lang_Class::_static_oop_field_count_offset"}));
  return layout;
}

MetadataLayout ReadMetadataLayout(const VmStructs& vm, int jdk) {
  MetadataLayout layout;
  layout.jdk = jdk;
  layout.layout_helper = vm.Get({"Klass::_layout_helper"});
  layout.name = vm.Get({"Klass::_name"});
  layout.super = vm.Get({"Klass::_super"});
  layout.interfaces = vm.Get({"InstanceKlass::_local_interfaces"});
  layout.access_flags = vm.Get({"Klass::_access_flags", "InstanceKlass::_access_flags"});
  layout.topmost_super = vm.Get({"Klass::_primary_supers[0]"});
  layout.mirror = vm.Get({"Klass::_java_mirror"});
  layout.loader_data = vm.Get({"Klass::_class_loader_data", "InstanceKlass::_class_loader_data"});
  layout.vtable_words = vm.Get({"Klass::_vtable_len", "InstanceKlass::_vtable_len"});
  layout.itable_words = vm.Get({"InstanceKlass::_itable_len"});
  layout.oop_map_words = vm.Get({"InstanceKlass::_nonstatic_oop_map_size"});
  layout.init_state = vm.Get({"InstanceKlass::_init_state"});
  layout.constants = vm.Get({"InstanceKlass::_constants"});
  layout.fields = vm.Get({"InstanceKlass::_fieldinfo_stream", "InstanceKlass::_fields"});
  layout.fields_are_a_stream = vm.Find({"InstanceKlass::_fieldinfo_stream"}).has_value();
  if (layout.fields_are_a_stream) {
    const auto flag = [&](const std::string& name) {
      return 1U << vm.Get({"FieldInfo::FieldFlags::_ff_" + name});
    };
    layout.injected_flag = flag("injected");
    layout.flags_with_an_operand = flag("initialized") | flag("generic") | flag("contended");
  }
  layout.instance_klass_bytes = vm.Get({"InstanceKlass"});
  layout.constant_pool_bytes = vm.Get({"ConstantPool"});
  layout.symbol_length = vm.Get({"Symbol::_length"});
  layout.symbol_body = vm.Get({"Symbol::_body"});
  layout.vm_symbols = vm.Get({"Symbol::_vm_symbols[0]", "vmSymbols::_symbols[0]"});
  layout.loader = vm.Get({"ClassLoaderData::_class_loader"});
  layout.first_loader_data = vm.Get({"ClassLoaderDataGraph::_head"});
  layout.next_loader_data = vm.Get({"ClassLoaderData::_next"});

  layout.methods = vm.Get({"InstanceKlass::_methods"});
  layout.method_code = vm.Get({"Method::_code"});
  layout.method_body = vm.Get({"Method::_constMethod"});
  layout.method_constants = vm.Get({"ConstMethod::_constants"});
  layout.method_name = vm.Get({"ConstMethod::_name_index"});
  layout.method_signature = vm.Get({"ConstMethod::_signature_index"});
  layout.constants_holder = vm.Get({"ConstantPool::_pool_holder"});
  layout.body_flags = vm.Get({"ConstMethod::_flags._flags", "ConstMethod::_flags"});
  layout.body_bytes = vm.Get({"ConstMethod"});
  layout.code_bytes = vm.Get({"ConstMethod::_code_size"});
  layout.source_file =
      vm.Get({"ConstantPool::_source_file_name_index", "InstanceKlass::_source_file_name_index"});
  layout.source_file_in_pool = vm.Find({"ConstantPool::_source_file_name_index"}).has_value();
  if (jdk > kLastJdkWithDirectMethodIds) {
    layout.method_ids = vm.Get({"InstanceKlass::_methods_jmethod_ids"});
    layout.method_number = vm.Get({"ConstMethod::_method_idnum"});
  }

  // The rest is not exported, but lies beside what is. Metadata checks it before use.
  layout.direct_oops = jdk <= 8;
  if (layout.direct_oops) {
    layout.next_in_loader = vm.Get({"Klass::_next_sibling"}) + kWord;
    layout.klasses = layout.next_loader_data - 4 * kWord;
    layout.handles = layout.klasses + kWord;
  } else {
    layout.next_in_loader = vm.Get({"Klass::_next_link"});
    layout.klasses = vm.Get({"ClassLoaderData::_klasses"});
    layout.handles = layout.klasses - kWord;
  }
  return layout;
}

}  // namespace

void UseColours(const ZHeap& heap, ObjectLayout& layout) {
  const std::vector<Range> pages = heap.Pages();
  if (pages.empty()) Mismatch("ZGC has no pages");
  layout.heap = {pages.front().begin, AlignUp(pages.back().end, ZHeap::kGranuleBytes)};
  layout.references.coloured = &heap;
  layout.references.bad_bits = heap.BadBits();
  layout.references.wide_shift = heap.Shift();
}

Layout ReadLayout(const VmStructs& vm) { return {ReadObjectLayout(vm), ReadMetadataLayout(vm, vm.Jdk())}; }

}  // namespace heapcensus::hotspot
