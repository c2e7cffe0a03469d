#include <sys/stat.h>

#include <algorithm>
#include <map>

#include "native/account.h"
#include "system/container.h"
#include "system/proc_file.h"

namespace heapcensus::native {
namespace {

constexpr std::size_t kFilesListed = 10;

/// ZGC keeps its heap in a file without a name.
bool IsHeapFile(const Mapping& mapping) {
  return mapping.is_shared && mapping.name.find("java_heap") != std::string::npos;
}

void AddHeap(const AddressSpace& space, const PageTable& pages, const JvmMemory& jvm,
             ProcessMemory& process) {
  std::uint64_t mapped = 0;
  for (const Range& range : space.RangesOf(Part::kHeap)) {
    mapped += pages.ResidentBytes(range);
    process.heap_committed_bytes += range.bytes();
  }
  std::uint64_t resident = mapped;
  // With one generation, ZGC maps each page three times, and the kernel counts it each time.
  const auto file = std::ranges::find_if(space.mappings(), IsHeapFile);
  if (struct stat status{}; file != space.mappings().end() && fstat(DescriptorOf(*file), &status) == 0) {
    process.heap_committed_bytes = static_cast<std::uint64_t>(status.st_blocks) * 512;
    resident = std::min(mapped, process.heap_committed_bytes);
  }
  std::uint64_t used = jvm.heap_used ? 0 : jvm.heap_used_bytes;
  for (const Range& range : jvm.heap_used.value_or(std::vector<Range>())) used += pages.ResidentBytes(range);
  used = std::min(used, resident);
  process.parts = {{"heap_used", used, jvm.heap_used_bytes}, {"heap_free", resident - used}};
  if (mapped > resident) process.parts.push_back({"heap_aliases", mapped - resident});
}

void AddFiles(const AddressSpace& space, const PageTable& pages, const Libraries& libraries,
              ProcessMemory& process) {
  std::map<std::string_view, MappedFile> files;
  MemoryPart of_libraries{"libraries", 0, {}, {}, libraries.all().size()};
  for (const Range& range : space.RangesOf(Part::kLibraries))
    of_libraries.bytes += pages.ResidentBytes(range);
  MemoryPart of_files{"mapped_files", 0, 0, {}, 0};
  for (const Range& range : space.RangesOf(Part::kFiles)) {
    for (const Mapping* mapping = space.MappingAt(range.begin);
         mapping != nullptr && mapping->begin < range.end; mapping = space.MappingAt(mapping->end)) {
      const std::uint64_t bytes =
          pages.ResidentBytes({std::max(mapping->begin, range.begin), std::min(mapping->end, range.end)});
      MappedFile& file = files[mapping->name];
      file = {mapping->name, file.bytes + bytes, file.mapped_bytes + mapping->bytes()};
      of_files = {
          of_files.kind, of_files.bytes + bytes, *of_files.used_bytes + mapping->bytes(), {}, files.size()};
    }
  }
  process.parts.insert(process.parts.end(), {of_libraries, of_files});
  for (auto& [name, file] : files) process.files.push_back(std::move(file));
  std::ranges::stable_sort(process.files, std::greater(), &MappedFile::bytes);
  process.files.resize(std::min(process.files.size(), kFilesListed));
}

/// A stack lies right above a few pages that guard it, and each of glibc's heaps at a multiple of its size.
void ClaimByShape(AddressSpace& space) {
  const Mapping* below = nullptr;
  for (const Mapping& mapping : space.mappings()) {
    const bool is_guarded =
        below != nullptr && below->end == mapping.begin && !below->is_readable && below->bytes() < 64 << 10;
    below = &mapping;
    if (!mapping.is_anonymous() || !mapping.is_writable) continue;
    if (mapping.name == "[stack]" || (is_guarded && mapping.bytes() <= 16 << 20))
      space.Claim(mapping, Part::kStacks);
    const Mapping* above = space.MappingAt(mapping.end);
    const Address end = above != nullptr && !above->is_readable ? above->end : mapping.end;
    if (mapping.name == "[heap]" ||
        (mapping.begin % kGlibcHeapBytes == 0 && end - mapping.begin == kGlibcHeapBytes))
      space.Claim(mapping, Part::kMalloc);
  }
}

std::optional<ContainerCharge> ChargeNow() {
  const std::optional<Charge> charge = Container().TightestCharge();
  if (!charge) return std::nullopt;
  const std::string status = ReadKernelFile("/proc/self/status");
  const std::uint64_t own = std::min(SumOfKey(status, "RssAnon").value_or(0), charge->anonymous);
  std::uint64_t own_shared = SumOfKey(status, "RssShmem").value_or(0);
  for (const Mapping& mapping : OwnMappings()) {
    if (struct stat file{}; IsHeapFile(mapping) && fstat(DescriptorOf(mapping), &file) == 0) {
      own_shared = static_cast<std::uint64_t>(file.st_blocks) * 512;
      break;
    }
  }
  own_shared = std::min(own_shared, charge->shared);
  const std::uint64_t pages = charge->anonymous + charge->shared + charge->cache;
  return ContainerCharge{charge->limit,
                         std::max(charge->total, pages),
                         charge->working_set,
                         {{"this_process", own + own_shared},
                          {"other_processes", charge->anonymous - own},
                          {"tmpfs", charge->shared - own_shared},
                          {"page_cache", charge->cache - charge->droppable},
                          {"droppable_cache", charge->droppable},
                          {"kernel", Minus(charge->total, pages)}}};
}

}  // namespace

Outline::Outline(JvmMemory its_jvm) : jvm(std::move(its_jvm)) {
  const PageTable pages;
  AddressSpace space;
  ClaimKnown(space);
  ClaimByShape(space);
  const auto add = [&](const char* kind, std::optional<Part> part) -> MemoryPart& {
    process.parts.push_back({kind});
    for (const Range& range : space.RangesOf(part)) process.parts.back().bytes += pages.ResidentBytes(range);
    return process.parts.back();
  };
  AddHeap(space, pages, jvm, process);
  add("code_cache", Part::kCode).limit_bytes = jvm.code_limit_bytes;
  add("class_data_sharing", Part::kSharedClasses);
  AddFiles(space, pages, libraries, process);
  add("thread_stacks", Part::kStacks).count = ThreadCount();
  add("malloc", Part::kMalloc);
  add("unexplained", std::nullopt);
  Total(process);
  unwritten_bytes =
      Minus(process.resident_bytes,
            SumOfKey(ReadKernelFile("/proc/self/status"), "VmRSS").value_or(process.resident_bytes));
  Total(process);
  process.heap_limit_bytes = jvm.heap_limit_bytes;
  process.direct_limit_bytes = jvm.direct_limit_bytes;
  const std::string name = libraries.OfMalloc() == nullptr ? "unknown" : libraries.OfMalloc()->name;
  const bool has_jemalloc =
      libraries.OfMalloc() != nullptr && libraries.At(Libraries::Symbol("mallctl")) == libraries.OfMalloc();
  process.allocator = has_jemalloc ? "jemalloc" : name == "libc.so.6" ? "glibc" : name;
  process.container = ChargeNow();
}

void Outline::ClaimKnown(AddressSpace& space) const {
  // The JVM may map a part of its heap from the archive of shared classes.
  space.Claim(jvm.heap, Part::kHeap);
  for (const Range& range : jvm.code) space.Claim(range, Part::kCode);
  space.Claim(jvm.shared_classes, Part::kSharedClasses);
  for (const Library& library : libraries.all()) space.Claim(library.all, Part::kLibraries);
  for (const Mapping& mapping : space.mappings()) {
    if (!mapping.is_anonymous())
      space.Claim(mapping, IsHeapFile(mapping)              ? Part::kHeap
                           : mapping.name.ends_with(".jsa") ? Part::kSharedClasses
                           : mapping.inode == 0             ? Part::kLibraries
                                                            : Part::kFiles);
  }
}

void Outline::Total(ProcessMemory& account) const {
  std::uint64_t left = unwritten_bytes;
  for (const std::string_view kind : {"unexplained", "gc_tables"}) {
    const auto part = std::ranges::find(account.parts, kind, &MemoryPart::kind);
    if (part != account.parts.end()) left = Minus(left, std::exchange(part->bytes, Minus(part->bytes, left)));
  }
  account.resident_bytes = 0;
  for (const MemoryPart& part : account.parts) account.resident_bytes += part.bytes;
}

}  // namespace heapcensus::native
