#include "hotspot/code_cache.h"

#include "hotspot/packed_numbers.h"

namespace heapcensus::hotspot {

CodeCache::CodeCache(const VmStructs& vm)
    : jdk_(vm.Jdk()),
      first_stack_place_(Load<std::uint32_t>(vm.Get({"VMRegImpl::stack0"}))),
      block_header_bytes_(vm.Get({"HeapBlock"})),
      size_(vm.Get({"CodeBlob::_size"})),
      name_(vm.Get({"CodeBlob::_name"})),
      frame_words_(vm.Get({"CodeBlob::_frame_size"})),
      maps_(vm.Get({"CodeBlob::_oop_maps"})),
      method_(vm.Get({"nmethod::_method", "CompiledMethod::_method"})),
      original_pc_(vm.Get({"nmethod::_orig_pc_offset"})),
      constants_(vm.Get({"nmethod::_oops_offset", "CodeBlob::_data_offset"})),
      code_begin_(vm.Find({"CodeBlob::_code_begin"})),
      code_offset_(code_begin_ ? 0 : vm.Get({"CodeBlob::_code_offset"})),
      tables_(vm.Find({"nmethod::_immutable_data"})),
      points_begin_(vm.Get({"nmethod::_scopes_pcs_offset"})),
      points_end_(vm.Get({tables_ ? "nmethod::_scopes_data_offset" : "nmethod::_dependencies_offset"})),
      point_bytes_(vm.Get({"PcDesc"})),
      point_objects_(vm.Get({"PcDesc::_obj_decode_offset"})),
      point_scope_(vm.Get({"PcDesc::_scope_decode_offset"})),
      scopes_{vm.Find({"CompiledMethod::_scopes_data_begin", "nmethod::_immutable_data"}),
              vm.Find({"nmethod::_scopes_data_offset"})},
      methods_{vm.Find({"CodeBlob::_mutable_data"}), std::nullopt},
      map_set_bytes_(vm.Find({"ImmutableOopMapSet"}).value_or(0)),
      map_header_bytes_(vm.Find({"ImmutableOopMap"}).value_or(0)),
      type_bits_(static_cast<unsigned>(vm.Get({"OopMapValue::type_bits"}))),
      types_{static_cast<std::uint32_t>(vm.Get({"OopMapValue::oop_value"})),
             static_cast<std::uint32_t>(vm.Get({"OopMapValue::narrowoop_value"})),
             static_cast<std::uint32_t>(vm.Get({"OopMapValue::callee_saved_value"})),
             static_cast<std::uint32_t>(vm.Get({"OopMapValue::derived_oop_value"}))} {
  if (methods_.pointer) {
    methods_.offset = vm.Find({"CodeBlob::_relocation_size"});
  } else if (tables_) {
    methods_ = {std::nullopt, vm.Find({"CodeBlob::_data_offset"}), vm.Find({"nmethod::_metadata_offset"})};
  } else {
    methods_.offset = vm.Find({"nmethod::_metadata_offset"});
  }
  if (map_set_bytes_ == 0) {
    old_maps_ = {vm.Get({"OopMapSet::_om_count"}), vm.Get({"OopMapSet::_om_data"}),
                 vm.Get({"OopMap::_pc_offset"}), vm.Get({"OopMap::_omv_count"}),
                 vm.Get({"OopMap::_omv_data"})};
  }
  const Address stubs = CheckedLoad(vm.Get({"AbstractInterpreter::_code"}));
  interpreter_.begin = CheckedLoad(stubs + vm.Get({"StubQueue::_stub_buffer"}));
  interpreter_.end = interpreter_.begin + Load<std::uint32_t>(stubs + vm.Get({"StubQueue::_buffer_limit"}));

  const auto add = [&](Address heap) {
    const Address memory = heap + vm.Get({"CodeHeap::_memory"});
    const Address low = vm.Get({"VirtualSpace::_low"});
    heaps_.push_back(
        {memory + low, memory + vm.Get({"VirtualSpace::_high"}), heap + vm.Get({"CodeHeap::_segmap"}) + low,
         static_cast<std::uint32_t>(CheckedLoad(heap + vm.Get({"CodeHeap::_log2_segment_size"})))});
  };
  for (const Address heap : CodeHeaps(vm)) add(heap);
  const Address interpreter = BlobAt(interpreter_.begin);
  if (interpreter == 0 ||
      CheckedLoad(Load(interpreter + name_)) != Load(reinterpret_cast<Address>("Interpre"))) {
    Mismatch("its interpreter is not where its code cache says");
  }
}

Address CodeCache::BlobAt(Address pc) const {
  // For each segment, a byte tells how far back to step towards the start of its block.
  constexpr std::uint8_t kFree = 0xff;
  for (const Heap& heap : heaps_) {
    const Range range{Load(heap.low), Load(heap.high)};
    if (!range.Contains(pc)) continue;
    Address segment = (pc - range.begin) >> heap.segment_shift;
    while (const auto back = Load<std::uint8_t>(Load(heap.segment_map) + segment)) {
      if (back == kFree || back > segment) return 0;
      segment -= back;
    }
    const Address blob = range.begin + (segment << heap.segment_shift) + block_header_bytes_;
    return pc - blob < Load<std::uint32_t>(blob + size_) ? blob : 0;
  }
  return 0;
}

std::int64_t CodeCache::OffsetInCode(Address blob, Address pc) const {
  const Address code =
      code_begin_ ? Load(blob + *code_begin_) : blob + Load<std::uint32_t>(blob + code_offset_);
  return static_cast<std::int64_t>(pc - code);
}

std::optional<CodeCache::Map> CodeCache::FindMap(Address blob, Address pc) const {
  const Address set = Load(blob + maps_);
  if (set == 0) return std::nullopt;
  const std::int64_t offset = OffsetInCode(blob, pc);
  if (map_set_bytes_ == 0) {
    const auto [count, array, pc_offset, values, data] = old_maps_;
    for (Address i = 0; i < Load<std::uint32_t>(set + count); ++i) {
      const Address map = Load(Load(set + array) + i * kWord);
      if (Load<std::int32_t>(map + pc_offset) == offset)
        return Map{Load(map + data), Load<std::uint32_t>(map + values)};
    }
    return std::nullopt;
  }
  struct Pair {
    std::int32_t pc_offset;
    std::uint32_t map_offset;
  };
  const Range pairs{set + map_set_bytes_, set + map_set_bytes_ + Load<std::uint32_t>(set) * sizeof(Pair)};
  for (Address at = pairs.begin; at < pairs.end; at += sizeof(Pair)) {
    if (Load<Pair>(at).pc_offset != offset) continue;
    const Address map = pairs.end + Load<Pair>(at).map_offset;
    return Map{map + map_header_bytes_, Load<std::uint32_t>(map)};
  }
  return std::nullopt;
}

bool CodeCache::ReadOopMap(Address blob, Address pc, std::vector<OopMapEntry>& entries) const {
  entries.clear();
  const std::optional<Map> map = FindMap(blob, pc);
  if (!map) return false;
  const auto [wide, narrow, saved, derived] = types_;
  PackedNumbers numbers(map->data, jdk_);
  for (std::uint32_t i = 0; i < map->count; ++i) {
    const std::uint32_t value = numbers.Unsigned();
    const std::uint32_t type = value & ((1U << type_bits_) - 1);
    const std::uint32_t other = type == saved || type == derived ? numbers.Unsigned() : 0;
    // A derived pointer's base has an entry of its own.
    if (type != wide && type != narrow && type != saved) continue;
    using Kind = OopMapEntry::Kind;
    entries.push_back({type == wide     ? Kind::kWide
                       : type == narrow ? Kind::kNarrow
                                        : Kind::kSavedRegister,
                       value >> type_bits_, other});
  }
  return true;
}

Address CodeCache::FindPoint(Address blob, Address pc) const {
  const Address tables = tables_ ? Load(blob + *tables_) : blob;
  const Address end = tables + Load<std::uint32_t>(blob + points_end_);
  const std::int64_t offset = OffsetInCode(blob, pc);
  for (Address at = tables + Load<std::uint32_t>(blob + points_begin_); at < end; at += point_bytes_) {
    if (Load<std::int32_t>(at) == offset) return at;
  }
  return 0;
}

Address CodeCache::OptimisedAwayObjects(Address blob, Address pc) const {
  const Address point = blob != 0 && IsJavaMethod(blob) ? FindPoint(blob, pc) : 0;
  const Address offset = point == 0 ? 0 : Load<std::uint32_t>(point + point_objects_);
  return offset == 0 ? 0 : scopes_.In(blob) + offset;
}

Address CodeCache::TablePlace::In(Address blob) const {
  return (pointer ? Load(blob + *pointer) : blob) + (offset ? Load<std::uint32_t>(blob + *offset) : 0) +
         (short_offset ? Load<std::uint16_t>(blob + *short_offset) : 0U);
}

// A scope starts with the place of its caller's, its method's number and its bytecode plus one.
std::vector<std::pair<Address, std::int64_t>> CodeCache::Scopes(Address blob, Address pc) const {
  if (!IsJavaMethod(blob)) return {{MethodId(blob), -1}};
  std::vector<std::pair<Address, std::int64_t>> scopes;
  const Address point = FindPoint(blob, pc);
  for (Address at = point == 0 ? 0 : Load<std::uint32_t>(point + point_scope_); at != 0;) {
    PackedNumbers numbers(scopes_.In(blob) + at, jdk_);
    const Address caller = numbers.Unsigned();
    const Address method_id = methods_.In(blob) + (Address{numbers.Unsigned()} - 1) * kWord;
    scopes.emplace_back(method_id, std::max<std::int64_t>(std::int64_t{numbers.Unsigned()} - 1, 0));
    at = caller < at ? caller : 0;
  }
  // The outermost is known, which proves the reading of the tables.
  if (scopes.empty() || Load(scopes.back().first) != Load(MethodId(blob))) return {{MethodId(blob), 0}};
  return scopes;
}

std::vector<Address> CodeHeaps(const VmStructs& vm) {
  if (const auto only = vm.Find({"CodeCache::_heap"})) return {CheckedLoad(*only)};
  const Address list = CheckedLoad(vm.Get({"CodeCache::_heaps"}));
  std::vector<Address> heaps(static_cast<std::uint32_t>(
      CheckedLoad(list + vm.Get({"GrowableArrayBase::_len", "GenericGrowableArray::_len"}))));
  for (Address i = 0; i < heaps.size(); ++i)
    heaps[i] = CheckedLoad(CheckedLoad(list + vm.Get({"GrowableArray<int>::_data"})) + i * kWord);
  return heaps;
}

}  // namespace heapcensus::hotspot
