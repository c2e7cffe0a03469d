#include "report/document.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "report/formats.h"
#include "report/phrases.h"
#include "request/grammar.h"

namespace heapcensus {
namespace {

Figure CountChange(std::int64_t change) { return {SignedCount(change), static_cast<double>(change)}; }
Figure BytesChange(std::int64_t change) { return {SignedBytes(change), static_cast<double>(change)}; }

template <class Member>
bool AnyHas(const std::vector<ClassRow>& rows, Member member) {
  return std::any_of(rows.begin(), rows.end(),
                     [&](const ClassRow& row) { return (row.*member).has_value(); });
}

Section ClassesSection(const Census& census) {
  if (census.classes.empty() && census.filtered.classes == 0)
    return {"classes", "", {Line{"No class matches."}}};
  const std::uint64_t total = census.totals.bytes;
  const bool retained = AnyHas(census.classes, &ClassRow::retained_bytes);
  const bool reachable = AnyHas(census.classes, &ClassRow::reachable_bytes);
  const bool growth = AnyHas(census.classes, &ClassRow::growth);
  Table table{{"Count", "Size", "Heap"}, {}};
  if (retained) table.titles.insert(table.titles.end(), {"Retained", "Heap"});
  if (reachable) table.titles.insert(table.titles.end(), {"Reachable", "Heap"});
  if (growth) table.titles.emplace_back("Growth");
  table.titles.emplace_back("Class");
  for (const ClassRow& row : census.classes) {
    std::vector<Figure> figures{CountFigure(row.count)};
    const auto add = [&](std::optional<std::uint64_t> bytes) {
      figures.push_back(bytes ? BytesFigure(*bytes) : Figure{});
      figures.push_back(bytes ? ShareFigure(*bytes, total) : Figure{});
    };
    add(row.bytes);
    if (retained) add(row.retained_bytes);
    if (reachable) add(row.reachable_bytes);
    if (row.growth) figures.push_back(BytesChange(row.growth->bytes));
    table.rows.push_back({figures, ClassLabel(row.name, row.loader)});
  }
  const auto add_sum = [&](const RowSum& sum, std::string_view which) {
    if (sum.classes == 0) return;
    table.rows.push_back({{CountFigure(sum.count), BytesFigure(sum.bytes), ShareFigure(sum.bytes, total)},
                          fmt::format("({}{})", Counted(sum.classes, "other class", "other classes"), which),
                          true});
  };
  add_sum(census.rest, "; top:0 shows all");
  add_sum(census.filtered, ", filtered out");
  const bool all_zero = std::all_of(census.classes.begin(), census.classes.end(),
                                    [](const ClassRow& row) { return row.count == 0; });
  if (census.classes.empty() || !all_zero) return {"classes", "", {table}};
  return {
      "classes", "", {table, Line{"A row counts exactly its class, without subclasses or implementations."}}};
}

Section GrowthSection(const Growth& growth) {
  Section section{"growth", "", {}};
  section.title = fmt::format("Growth since {}: {} objects, {}",
                              growth.since.empty() ? "the report before" : growth.since,
                              SignedCount(growth.totals.count), SignedBytes(growth.totals.bytes));
  const bool retained = std::any_of(growth.classes.begin(), growth.classes.end(), [](const ClassRow& row) {
    return row.growth && row.growth->retained_bytes;
  });
  Table table{{"Count", "Size", "Size now", "Class"}, {}};
  if (retained) table.titles.insert(table.titles.begin() + 2, "Retained");
  for (const ClassRow& row : growth.classes) {
    const Change change = row.growth.value_or(Change{});
    std::vector<Figure> figures{CountChange(change.count), BytesChange(change.bytes)};
    if (retained) figures.push_back(change.retained_bytes ? BytesChange(*change.retained_bytes) : Figure{});
    figures.push_back(BytesFigure(row.bytes));
    table.rows.push_back({figures, ClassLabel(row.name, row.loader)});
  }
  if (growth.unlisted_classes > 0) {
    table.rows.push_back(
        {{},
         fmt::format("({} changed)", Counted(growth.unlisted_classes, "other class", "other classes")),
         true});
  }
  section.blocks.push_back(table.rows.empty() ? Block(Line{growth.unknown_classes == 0
                                                               ? "No class changed."
                                                               : "No class that both reports list changed."})
                                              : Block(table));
  if (growth.unknown_classes > 0) {
    section.blocks.emplace_back(Line{fmt::format("Not compared: {} that only one report lists.",
                                                 Counted(growth.unknown_classes, "class", "classes"))});
  }
  return section;
}

Section CallSection(const Call& call, Trigger trigger) {
  Table table{{"Retained", "Variable"}, {}};
  for (const Local& local : call.locals) {
    const std::string name = local.kind == "returned" ? local.kind : local.kind + ' ' + local.name;
    table.rows.push_back({{local.retained_bytes ? BytesFigure(*local.retained_bytes) : Figure{}},
                          fmt::format("{}: {}{}", name, local.class_name, local.is_null ? " (null)" : "")});
  }
  return {"call",
          "Call: " + CallText(call, trigger),
          {table.rows.empty() ? Block(Line{"Its frame has no variables."}) : Block(table)}};
}

Section ThreadsSection(const std::vector<ThreadRow>& threads) {
  Section section{"threads", "Threads: " + Grouped(threads.size()), {}};
  for (const ThreadRow& thread : threads) {
    section.blocks.emplace_back(
        Heading{fmt::format("\"{}\"{} {}{}", thread.name, thread.daemon ? " daemon" : "", thread.state,
                            thread.failing ? "  <-- the failing thread" : ""),
                thread.failing ? Tone::kAlarm : Tone::kTitle});
    for (const StackFrame& frame : thread.frames)
      section.blocks.emplace_back(Line{"at " + FrameText(frame), 2});
    if (thread.cut) section.blocks.emplace_back(Line{"... more frames", 2});
  }
  return section;
}

Section StateSection(const AgentState& state) {
  Section section{"status", state.armed.empty() ? "Nothing is armed" : "Armed", {}};
  std::vector<Block>& blocks = section.blocks;
  for (const ArmedRow& row : state.armed) {
    blocks.emplace_back(
        Line{fmt::format("{:<14} {}", row.trigger, row.request.empty() ? "histogram" : row.request)});
  }
  if (!state.socket.empty()) blocks.emplace_back(Heading{"Socket: " + state.socket});
  blocks.emplace_back(Heading{fmt::format("Cache: {}, {}", Counted(state.cached_reports, "report", "reports"),
                                          ReadableBytes(state.cached_bytes))});
  blocks.emplace_back(Heading{state.recent.empty() ? "No report yet" : "Last reports"});
  for (const JournalRow& row : state.recent) {
    blocks.emplace_back(Line{fmt::format("{}  {} by {}: {}{}", row.time, row.command, row.trigger,
                                         row.ok ? "" : "FAILED: ", row.result)});
  }
  return section;
}

}  // namespace

Figure CountFigure(std::uint64_t count) { return {Grouped(count), static_cast<double>(count)}; }
Figure BytesFigure(std::uint64_t bytes) { return {ReadableBytes(bytes), static_cast<double>(bytes)}; }

Figure ShareFigure(std::uint64_t bytes, std::uint64_t total) {
  return {Share(bytes, total), total == 0 ? 0 : static_cast<double>(bytes) / static_cast<double>(total),
          true};
}

std::vector<Fact> FactsOf(const Report& report) {
  const JvmIdentity& jvm = report.jvm;
  std::vector<Fact> facts;
  if (!jvm.name.empty()) {
    facts.push_back(
        {"JVM", jvm.name + ' ' + jvm.version + (jvm.collector.empty() ? "" : ", " + jvm.collector)});
  }
  facts.push_back({"Taken", fmt::format("{}by {}", report.time.empty() ? "" : report.time + ", ",
                                        NameOf(report.trigger))});
  if (!report.cause.empty()) facts.push_back({"Cause", report.cause});
  if (report.has_census) {
    const RowSum& totals = report.census.totals;
    facts.push_back(
        {"Counted",
         fmt::format("{} {}, {}{}", Grouped(totals.count),
                     report.shallow ? "objects, garbage included" : "live objects",
                     ReadableBytes(totals.bytes),
                     totals.classes == 0 ? "" : " in " + Counted(totals.classes, "class", "classes"))});
    const std::string memory =
        report.peak_memory_bytes ? ", using " + ReadableBytes(*report.peak_memory_bytes) : "";
    facts.push_back(
        {"Paused", fmt::format("{} ({} engine; ready after {}{})", ReadableTime(Millis(report.pause_ms)),
                               NameOf(report.engine), ReadableTime(Millis(report.elapsed_ms)), memory)});
  }
  for (const std::string& warning : report.warnings) facts.push_back({"WARNING", warning, Tone::kWarning});
  for (const std::string& note : report.notes) facts.push_back({"Note", note, Tone::kQuiet});
  return facts;
}

std::vector<Section> SectionsOf(const Report& report) {
  const Census& census = report.census;
  const std::uint64_t total = census.totals.bytes;
  std::vector<Section> sections;
  if (!report.message.empty()) sections.push_back({"message", report.message, {}});
  if (report.state) sections.push_back(StateSection(*report.state));
  if (report.call) sections.push_back(CallSection(*report.call, report.trigger));
  if (census.suspects) sections.push_back(SuspectsSection(*census.suspects, total));
  if (census.loaders) sections.push_back(LoadersSection(*census.loaders, total));
  if (report.growth) sections.push_back(GrowthSection(*report.growth));
  if (report.has_census && !(census.loaders && census.classes.empty()))
    sections.push_back(ClassesSection(census));
  if (census.paths) sections.push_back(PathsSection(*census.paths, total));
  if (census.referrers) sections.push_back(ReferrersSection(*census.referrers));
  if (census.direct_buffers && census.direct_buffers->count > 0) {
    sections.push_back(DirectBuffersSection(*census.direct_buffers));
  }
  if (report.threads) sections.push_back(ThreadsSection(*report.threads));
  return sections;
}

}  // namespace heapcensus
