#include "report/phrases.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/java_names.h"
#include "base/text.h"
#include "request/grammar.h"

namespace heapcensus {
namespace {

constexpr std::size_t kFieldsShown = 3;  // JSON has them all.

std::uint64_t Magnitude(std::int64_t change) {
  return change < 0 ? 0 - static_cast<std::uint64_t>(change) : static_cast<std::uint64_t>(change);
}

}  // namespace

std::string Share(std::uint64_t bytes, std::uint64_t total) {
  if (bytes == 0 || total == 0) return "0%";
  const double percent = 100.0 * static_cast<double>(bytes) / static_cast<double>(total);
  if (percent < 0.05) return "<0.1%";
  if (percent >= 99.95) return bytes == total ? "100%" : ">99.9%";
  return fmt::format("{:.1f}%", percent);
}

std::string SignedCount(std::int64_t change) {
  return change == 0 ? "0" : (change < 0 ? '-' : '+') + Grouped(Magnitude(change));
}

std::string SignedBytes(std::int64_t change) {
  return change == 0 ? "0" : (change < 0 ? '-' : '+') + ReadableBytes(Magnitude(change));
}

std::string ClassLabel(std::string_view name, std::string_view loader) {
  return IsJdkLoaderLabel(loader) ? std::string(name) : fmt::format("{} (loader {})", name, loader);
}

std::string FieldsText(const std::vector<FieldUse>& fields) {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < std::min(fields.size(), kFieldsShown); ++i) {
    const std::string name = fields[i].name == "[]" ? "elements" : fields[i].name;
    parts.push_back(fields.size() == 1 ? name : fmt::format("{} ({})", name, Grouped(fields[i].references)));
  }
  if (fields.size() > kFieldsShown) parts.push_back(Grouped(fields.size() - kFieldsShown) + " more");
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string RootText(const RootRow& root) {
  if (root.kind == "stack") {
    return root.thread.empty() ? "other threads' stacks" : "the stack of thread \"" + root.thread + '"';
  }
  if (root.kind == "thread") return "the JVM, as running threads";
  if (root.kind == "none") return "something that this dump does not record";
  if (root.kind == "missing") return "something in the missing part of this dump";
  if (root.kind == "jni_global") return "JNI global references";
  if (root.kind == "boot_loader") return "the boot class loader";
  return root.kind == "monitor" ? "locks in use" : "the JVM itself";
}

std::string ThreadsText(const RootPath& path) {
  const std::string at_least = path.more_threads ? "at least " : "";
  if (path.threads.empty()) return at_least + Counted(path.thread_count, "unnamed thread", "unnamed threads");
  if (path.thread_count == 1) return "thread \"" + path.threads[0] + '"';
  return at_least + fmt::format("{} threads (\"{}\"{})", Grouped(path.thread_count),
                                fmt::join(path.threads, "\", \""),
                                path.thread_count > path.threads.size() ? ", ..." : "");
}

std::string OriginText(const RootPath& path) {
  if (path.root == "static") {
    const bool named = !path.steps.empty() && !path.steps[0].field.empty();
    return named ? path.steps[0].field : "a class that is never unloaded";
  }
  if (path.root == "thread") return ThreadsText(path);
  if (path.root == "stack") {
    return fmt::format("a local variable{} in {}", path.method.empty() ? "" : " of " + path.method,
                       ThreadsText(path));
  }
  if (path.root == "jni_global") return "a JNI global reference";
  return path.root == "monitor" ? "a lock in use" : RootText({path.root, "", 0});
}

std::string Quoted(std::string text) {
  ReplaceAll(text, "\\", "\\\\");
  ReplaceAll(text, "\"", "\\\"");
  return '"' + text + '"';
}

std::string ValuesText(const std::vector<NamedValue>& values) {
  std::vector<std::string> parts;
  parts.reserve(values.size());
  for (const NamedValue& each : values)
    parts.push_back((each.name.empty() ? "" : each.name + " = ") +
                    (each.is_number ? each.value : Quoted(each.value)));
  return parts.empty() ? "" : fmt::format(" {{{}}}", fmt::join(parts, ", "));
}

std::vector<PathLine> LinesOf(const RootPath& path) {
  std::vector<PathLine> lines;
  const std::size_t start = path.start < path.steps.size() ? path.start : 0;
  // The mark says nothing unless a library's field is on the path too.
  bool has_library = false;
  for (std::size_t i = start + 1; i < path.steps.size(); ++i)
    has_library = has_library || (path.steps[i].kind == ReferenceKind::kField && !path.steps[i].is_own &&
                                  path.steps[i].place.empty() && !IsJdkName(path.steps[i - 1].name));
  for (std::size_t i = start; i < path.steps.size(); ++i) {
    const PathStep& step = path.steps[i];
    if (i > start && step.place == "inner" && i + 1 < path.steps.size()) continue;
    std::string reference = ReferenceText(step);
    if (i > start + 1 && path.steps[i - 1].place == "inner") {
      reference = step.place == "element"                        ? "(an element)"
                  : step.place == "key" || step.place == "value" ? "(a " + step.place + ')'
                                                                 : "(within it) " + ReferenceText(step);
    }
    lines.push_back(
        {i == 0 ? OriginText(path) : reference, step.name,
         ValuesText(step.values) +
             (step.repeats.empty() ? ""
                                   : fmt::format(" (and on through {})", fmt::join(step.repeats, ", "))) +
             (has_library && step.is_own ? " (yours)" : "") +
             (i == start && i > 0 ? " (through its class loader)" : ""),
         step.is_blamed, step.id});
  }
  return lines;
}

std::string VerdictText(const Suspect& suspect, std::size_t place) {
  return fmt::format("Suspect {}{}{}: {}", place + 1, suspect.is_unrooted ? " (no root in this dump)" : "",
                     suspect.within ? fmt::format(" (part of suspect {})", *suspect.within) : "",
                     suspect.summary);
}

std::string MemoryName(std::string kind) {
  constexpr std::array<std::pair<std::string_view, const char*>, 18> kNames{
      {{"resident", "process"},
       {"heap_used", "heap in use, with its garbage"},
       {"heap_live", "heap: live objects"},
       {"heap_garbage", "heap: garbage"},
       {"heap_region_waste", "heap: lost in regions"},
       {"heap_free", "heap: free, but resident"},
       {"heap_aliases", "heap: the same pages, which the kernel counts again for each of ZGC's views"},
       {"gc_tables", "the collector's tables"},
       {"code_cache", "compiled code"},
       {"class_data_sharing", "shared class data"},
       {"malloc", "malloc's arenas, in use or free"},
       {"malloc_in_use", "malloc: in use"},
       {"malloc_free", "malloc: free, but resident"},
       {"this_process", "this process, without its files"},
       {"tmpfs", "files in tmpfs, and shared memory"},
       {"page_cache", "page cache that is mapped or dirty"},
       {"droppable_cache", "page cache that the kernel can drop"},
       {"kernel", "the kernel"}}};
  if (const auto* known = std::ranges::find(kNames, kind, [](const auto& each) { return each.first; });
      known != kNames.end())
    return known->second;
  ReplaceAll(kind, "_", " ");
  return kind;
}

std::string FrameText(const StackFrame& frame) {
  if (frame.native) return frame.method + "(Native Method)";
  if (frame.file.empty()) return frame.method + "(Unknown Source)";
  return fmt::format("{}({}{})", frame.method, frame.file, frame.line ? fmt::format(":{}", *frame.line) : "");
}

std::string AgeText(std::uint64_t millis) {
  const std::uint64_t seconds = millis / 1000;
  if (seconds < 120) return seconds == 0 ? "under 1 s" : fmt::format("{} s", seconds);
  if (seconds < 7200) return fmt::format("{} min", seconds / 60);
  return seconds < 172'800 ? fmt::format("{} h", seconds / 3600) : fmt::format("{} days", seconds / 86'400);
}

std::string AgesText(const Site& site) {
  const std::string oldest = AgeText(site.oldest_ms);
  if (site.is_arriving) return fmt::format("the oldest {} ago; still arriving", oldest);
  return oldest == AgeText(site.newest_ms)
             ? oldest + " ago"
             : fmt::format("the oldest {} ago, the newest {} ago", oldest, AgeText(site.newest_ms));
}

std::string CallText(const Call& call, Trigger trigger) {
  return fmt::format("thread \"{}\" {} {}{}", call.thread, trigger == Trigger::kEnter ? "entered" : "left",
                     call.method, call.threw ? " by an exception" : "");
}

std::string TitleText(const Report& report) {
  return fmt::format("{}{}{}",
                     report.trigger == Trigger::kOom && report.command != Command::kDiff
                         ? "out-of-memory report"
                         : SpecOf(report.command).name,
                     report.jvm.main.empty() ? "" : " of " + report.jvm.main,
                     report.trigger == Trigger::kFile ? "" : fmt::format(" (pid {})", report.jvm.pid));
}

}  // namespace heapcensus
