#include "hotspot/memory_map.h"

#include "hotspot/code_cache.h"

namespace heapcensus::hotspot {

MemoryMap::MemoryMap(JavaVM& jvm, const VmStructs& vm)
    : low_(vm.Get({"VirtualSpace::_low"})),
      high_(vm.Get({"VirtualSpace::_high"})),
      block_is_used_(vm.Get({"HeapBlock::Header::_used"})) {
  fixed_.collector = CheckedLoad(vm.Get({"Universe::_collectedHeap"}));
  const Address reserved = fixed_.collector + vm.Get({"CollectedHeap::_reserved"});
  if (!vm.IsOn("UseZGC"))
    fixed_.heap = {CheckedLoad(reserved), CheckedLoad(reserved) + CheckedLoad(reserved + kWord) * kWord};
  if (vm.IsOn("UseShenandoahGC")) fixed_.odd_table_bytes = fixed_.heap.bytes() / 32;  // Two marks a word.
  if (vm.IsOn("UseG1GC") && vm.Jdk() == 8)  // AlwaysPreTouch makes all of the mark stack resident.
    fixed_.odd_table_bytes = vm.Flag<std::uint64_t>("MarkStackSize").value_or(0) * kWord;
  for (const Address heap : CodeHeaps(vm)) {
    for (const Address space : {heap + vm.Get({"CodeHeap::_memory"}), heap + vm.Get({"CodeHeap::_segmap"})})
      fixed_.code.push_back({CheckedLoad(space + vm.Get({"VirtualSpace::_low_boundary"})),
                             CheckedLoad(space + vm.Get({"VirtualSpace::_high_boundary"}))});
    code_heaps_.emplace_back(heap + vm.Get({"CodeHeap::_memory"}),
                             Load<std::uint32_t>(heap + vm.Get({"CodeHeap::_log2_segment_size"})));
  }
  if (const auto base =
          vm.Find({"MetaspaceObj::_shared_metaspace_base", "MetaspaceObj::_aot_metaspace_base"}))
    fixed_.shared_classes = {
        Load(*base),
        Load(vm.Get({"MetaspaceObj::_shared_metaspace_top", "MetaspaceObj::_aot_metaspace_top"}))};
  fixed_.heap_limit_bytes = vm.Flag<std::uint64_t>("MaxHeapSize").value_or(0);
  fixed_.code_limit_bytes = vm.Flag<std::uint64_t>("ReservedCodeCacheSize").value_or(0);
  if (const std::uint64_t most = vm.Flag<std::uint64_t>("MaxMetaspaceSize").value_or(0); most >> 50 == 0)
    fixed_.metaspace_limit_bytes = most;
  const std::uint64_t direct = vm.Flag<std::uint64_t>("MaxDirectMemorySize").value_or(0);
  fixed_.direct_limit_bytes = direct != 0 ? direct : fixed_.heap_limit_bytes;
  fixed_.any_function = reinterpret_cast<Address>(jvm.functions->GetEnv);
}

native::JvmMemory MemoryMap::Now(const Spaces* spaces) const {
  native::JvmMemory memory = fixed_;
  if (spaces == nullptr) return memory;
  memory.heap_used_bytes = spaces->UsedBytes();
  if (spaces->zgc() != nullptr) {
    memory.heap = spaces->zgc()->View();
  } else {
    memory.heap_used = spaces->Used();
  }
  return memory;
}

native::JvmInsides MemoryMap::Insides(const HeapReader& heap) const {
  native::JvmInsides insides{heap.metadata().AllKlasses(), 0};
  for (std::size_t i = 0, count = insides.metadata.size(); i < count; ++i) {
    if (heap.metadata().LayoutHelper(insides.metadata[i]) > 0)
      insides.metadata.push_back(heap.metadata().ConstantPool(insides.metadata[i]));
  }
  // A block of code starts with its length in segments. Past the last one, the memory has never been written.
  for (const auto& [space, shift] : code_heaps_) {
    for (Address block = Load(space + low_), bytes = 1; block < Load(space + high_) && bytes != 0;
         block += bytes) {
      bytes = Address{Load<std::uint32_t>(block)} << shift;
      *insides.code_used_bytes += Load<bool>(block + block_is_used_) ? bytes : 0;
    }
  }
  return insides;
}

}  // namespace heapcensus::hotspot
