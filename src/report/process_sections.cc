#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "report/document.h"
#include "report/phrases.h"

namespace heapcensus {
namespace {

std::string RemarkOn(const MemoryPart& part, const ProcessMemory& process) {
  std::vector<std::string> remarks;
  if (part.count && part.kind != "malloc_free") remarks.push_back(Grouped(*part.count));
  if (part.count > 1U && part.kind == "malloc_free")
    remarks.push_back(Counted(*part.count, "arena", "arenas"));
  if (part.used_bytes > part.bytes + part.bytes / 10 + (1 << 20))
    remarks.push_back(ReadableBytes(*part.used_bytes) +
                      (part.kind == "mapped_files" ? " mapped" : " with what is not resident"));
  if (part.limit_bytes) remarks.push_back("may grow to " + ReadableBytes(*part.limit_bytes));
  if (part.kind == "malloc_free" && process.trim_bytes)
    remarks.push_back("a trim would return " + ReadableBytes(*process.trim_bytes));
  if (part.kind == "unexplained" && process.allocator != "glibc")
    remarks.push_back(process.Find("malloc_in_use") != nullptr
                          ? "most likely what jemalloc has freed and keeps"
                          : "this has the memory of " + process.allocator);
  return remarks.empty() ? "" : fmt::format(" ({})", fmt::join(remarks, "; "));
}

Table PartsTable(const std::vector<MemoryPart>& parts, std::uint64_t total, const ProcessMemory& process,
                 std::string title) {
  constexpr std::uint64_t kFileWorthARow = 1 << 20;
  Table table{{std::move(title), "Share", "Part"}, {}};
  for (const MemoryPart& part : parts) {
    if (part.bytes == 0 && part.kind != "unexplained" && !part.used_bytes) continue;
    table.rows.push_back({{BytesFigure(part.bytes), ShareFigure(part.bytes, total)},
                          MemoryName(part.kind) + RemarkOn(part, process)});
    for (const MappedFile& file : process.files) {
      if (part.kind == "mapped_files" && file.bytes >= kFileWorthARow)
        table.rows.push_back({{},
                              fmt::format("  {} of {}{}", ReadableBytes(file.bytes), file.path,
                                          file.holder.empty() ? "" : ", held by " + file.holder),
                              false,
                              {},
                              0,
                              true});
    }
  }
  return table;
}

Bar BarOf(const std::vector<MemoryPart>& parts) {
  Bar bar;
  for (const MemoryPart& part : parts) bar.pieces.push_back({part.kind, MemoryName(part.kind), part.bytes});
  return bar;
}

}  // namespace

Section DiagnosesSection(const std::vector<Diagnosis>& diagnoses) {
  Section section{"diagnoses", "", {}};
  for (const Diagnosis& each : diagnoses) {
    section.blocks.emplace_back(Heading{(&each == diagnoses.data() ? "Diagnosis: " : "Also: ") + each.summary,
                                        each.kind == "healthy" ? Tone::kTitle : Tone::kAlarm});
    section.blocks.emplace_back(Line{each.remedy});
  }
  return section;
}

Section ProcessSection(const ProcessMemory& process) {
  Section section{
      "process",
      fmt::format("The process: {} resident", ReadableBytes(process.resident_bytes)),
      {BarOf(process.parts), PartsTable(process.parts, process.resident_bytes, process, "Resident")}};
  section.blocks.emplace_back(
      Line{fmt::format("The heap has {} committed, and may grow to {}. Direct buffers may take {}.",
                       ReadableBytes(process.heap_committed_bytes), ReadableBytes(process.heap_limit_bytes),
                       ReadableBytes(process.direct_limit_bytes))});
  if (const auto& container = process.container) {
    section.blocks.emplace_back(
        Heading{fmt::format("The container: {} charged, of at most {}; its working set is {}",
                            ReadableBytes(container->charged_bytes), ReadableBytes(container->limit_bytes),
                            ReadableBytes(container->working_set_bytes))});
    section.blocks.emplace_back(PartsTable(container->parts, container->charged_bytes, process, "Charged"));
  }
  return section;
}

Section NativeOwnersSection(const std::vector<NativeOwner>& owners, bool with_verdicts) {
  constexpr std::uint64_t kOwnerWorthARow = 256 << 10;
  Section section{"native_owners", "Who holds malloc's memory", {}};
  Table table{{"Blocks", "Allocated", "Resident", "Owner"}, {}};
  for (const NativeOwner& owner : owners) {
    const char* kind = owner.kind == "cleaner" ? "dead, not yet cleaned: "
                       : owner.kind == "none"  ? "leaked, at least: "
                                               : "";
    if (owner.bytes >= kOwnerWorthARow)
      table.rows.push_back(
          {{CountFigure(owner.count), BytesFigure(owner.bytes), BytesFigure(owner.resident_bytes)},
           kind + owner.owner});
  }
  section.blocks.emplace_back(table);
  for (const NativeOwner& owner : owners) {
    if (owner.summary.empty() || owner.kind == "jvm" || (owner.path && !with_verdicts)) continue;
    section.blocks.insert(section.blocks.end(), {Heading{owner.summary}, Line{owner.remedy}});
    AddAllocated(owner.allocated, section);
    if (owner.path) section.blocks.emplace_back(*owner.path);
  }
  return section;
}

}  // namespace heapcensus
