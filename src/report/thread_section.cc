#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "base/text.h"
#include "report/document.h"
#include "report/phrases.h"

namespace heapcensus {
namespace {

bool LookAlike(const ThreadRow& a, const ThreadRow& b) {
  return !a.failing && !b.failing && a.state == b.state && a.daemon == b.daemon && a.cut == b.cut &&
         std::ranges::equal(a.frames, b.frames, [](const StackFrame& x, const StackFrame& y) {
           return x.line == y.line && x.method == y.method;
         });
}

std::string NamesText(const std::vector<const ThreadRow*>& group) {
  constexpr std::size_t kNamed = 3;
  if (group.size() == 1) return '"' + group[0]->name + '"';
  std::vector<std::string> names;
  for (std::size_t i = 0; i < std::min(group.size(), kNamed); ++i) names.push_back(group[i]->name);
  return fmt::format("{} threads (\"{}\"{})", Grouped(group.size()), fmt::join(names, "\", \""),
                     group.size() > kNamed ? ", ..." : "");
}

}  // namespace

Section ThreadsSection(const std::vector<ThreadRow>& threads, bool grouped) {
  std::vector<std::vector<const ThreadRow*>> groups;
  for (const ThreadRow& thread : threads) {
    const auto same = grouped ? std::ranges::find_if(
                                    groups, [&](const auto& group) { return LookAlike(*group[0], thread); })
                              : groups.end();
    (same == groups.end() ? groups.emplace_back() : *same).push_back(&thread);
  }
  Section section{"threads", "Threads: " + Grouped(threads.size()), {}};
  for (const std::vector<const ThreadRow*>& group : groups) {
    const ThreadRow& thread = *group[0];
    section.blocks.emplace_back(
        Heading{fmt::format("{}{} {}{}", NamesText(group), thread.daemon ? " daemon" : "", thread.state,
                            thread.failing ? "  <-- the failing thread" : ""),
                thread.failing ? Tone::kAlarm : Tone::kTitle});
    for (const StackFrame& frame : thread.frames)
      section.blocks.emplace_back(Line{"at " + FrameText(frame), 2});
    if (thread.cut) section.blocks.emplace_back(Line{"... more frames", 2});
  }
  return section;
}

Section ThreadSizesSection(const std::vector<ThreadRow>& threads, std::uint64_t total_bytes) {
  // A thread's own tables take about a kilobyte.
  constexpr std::uint64_t kBytesWorthARow = 4096;
  Table table{{"Retained", "Heap", "Thread, and its frames and ThreadLocals"}, {}};
  const auto add = [&](std::optional<std::uint64_t> bytes, const std::string& text, std::uint64_t least) {
    if (bytes >= least)
      table.rows.push_back(
          {{BytesFigure(*bytes), ShareFigure(*bytes, total_bytes)}, text, false, {}, 0, least > 0});
  };
  for (const ThreadRow& thread : threads) {
    add(thread.retained_bytes,
        thread.name.empty() ? "an unnamed thread" : fmt::format("\"{}\" {}", thread.name, thread.state), 0);
    for (const StackFrame& frame : thread.frames)
      add(frame.retained_bytes, "  at " + FrameText(frame), kBytesWorthARow);
    for (const ThreadLocalRow& row : thread.thread_locals)
      add(row.retained_bytes, fmt::format("  ThreadLocal: {} -> {}", row.owner, row.class_name),
          kBytesWorthARow);
  }
  return {"threads", "The threads that retain most", {table}};
}

}  // namespace heapcensus
