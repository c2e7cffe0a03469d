#include "report/document.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "report/formats.h"
#include "report/phrases.h"
#include "request/grammar.h"

namespace heapcensus {
namespace {

template <class Member>
bool AnyHas(const std::vector<ClassRow>& rows, Member member) {
  return std::any_of(rows.begin(), rows.end(),
                     [&](const ClassRow& row) { return (row.*member).has_value(); });
}

/// A page has room for the large rows past `top` too.
Census WithAllRows(const Census& census) {
  Census all{census.totals, census.classes, census.rest, census.filtered, std::nullopt};
  for (const ClassRow& row : census.more_classes) {
    all.classes.push_back(row);
    all.rest = {all.rest.classes - 1, all.rest.count - row.count, all.rest.bytes - row.bytes};
  }
  return all;
}

void TellOfLopsided(const ClassRow& row, Spelling spelling, Section& section) {
  if (row.count <= 2 || !row.retained_bytes ||
      row.largest_retained_bytes.value_or(0) * 2 <= *row.retained_bytes)
    return;
  section.blocks.emplace_back(Line{fmt::format(
      "One of the {} instances of {} retains {}, which is {} of what they all do. To see it: objects{}{}",
      Grouped(row.count), row.name, ReadableBytes(*row.largest_retained_bytes),
      Share(*row.largest_retained_bytes, *row.retained_bytes), spelling == Spelling::kFlags ? ' ' : ',',
      Spelt("class", spelling == Spelling::kFlags ? '\'' + row.name + '\'' : row.name, spelling))});
}

Section ClassesSection(const Census& census, Spelling spelling) {
  if (census.classes.empty() && census.filtered.classes == 0)
    return {"classes", "", {Line{"No class matches."}}};
  const std::uint64_t total = census.totals.bytes;
  const bool retained = AnyHas(census.classes, &ClassRow::retained_bytes);
  const bool reachable = AnyHas(census.classes, &ClassRow::reachable_bytes);
  const bool growth = AnyHas(census.classes, &ClassRow::growth);
  Table table{{"Count", "Size", "Heap"}, {}, true};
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
    if (row.growth) figures.push_back(ChangeFigure(row.growth->bytes));
    table.rows.push_back({figures, ClassLabel(row.name, row.loader)});
    for (const FieldUse& use : row.holders)
      table.rows.back().details.push_back(
          fmt::format("{} ({})", use.name, Counted(use.references, "instance", "instances")));
  }
  const auto add_sum = [&](const RowSum& sum, std::string_view which) {
    if (sum.classes == 0) return;
    table.rows.push_back({{CountFigure(sum.count), BytesFigure(sum.bytes), ShareFigure(sum.bytes, total)},
                          fmt::format("({}{})", Counted(sum.classes, "other class", "other classes"), which),
                          true});
  };
  add_sum(census.rest, "; " + Spelt("top", "0", spelling) + " shows all");
  add_sum(census.filtered, ", filtered out");
  RowSum all = census.rest;
  for (const ClassRow& row : census.classes)
    all = {all.classes + 1, all.count + row.count, all.bytes + row.bytes};
  if (all.classes > 1 && all.classes + census.filtered.classes < census.totals.classes)
    table.rows.push_back({{CountFigure(all.count), BytesFigure(all.bytes), ShareFigure(all.bytes, total)},
                          "(these together)",
                          true});
  const bool all_zero = std::all_of(census.classes.begin(), census.classes.end(),
                                    [](const ClassRow& row) { return row.count == 0; });
  Section section{"classes", "", {table}};
  if (!census.classes.empty() && all_zero)
    section.blocks.emplace_back(
        Line{fmt::format("A row counts exactly its class. {}subclasses adds the classes that extend it.",
                         spelling == Spelling::kFlags ? "--" : "The option ")});
  for (const ClassRow& row : census.classes) TellOfLopsided(row, spelling, section);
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

std::string MemoryText(const Memory& memory) {
  std::vector<std::string> parts;
  const auto add = [&](std::string_view name, std::optional<std::uint64_t> used,
                       std::optional<std::uint64_t> limit) {
    if (used)
      parts.push_back(
          fmt::format("{} {}{}", name, ReadableBytes(*used), limit ? " of " + ReadableBytes(*limit) : ""));
  };
  add("heap", memory.heap_used_bytes, memory.heap_limit_bytes);
  add("metaspace", memory.metaspace_bytes, std::nullopt);
  add("process", memory.resident_bytes, std::nullopt);
  add("container's limit", memory.container_limit_bytes, std::nullopt);
  return fmt::format("{}", fmt::join(parts, ", "));
}

Section StateSection(const AgentState& state) {
  Section section{"status", state.armed.empty() ? "Nothing is armed" : "Armed", {}};
  std::vector<Block>& blocks = section.blocks;
  for (const ArmedRow& row : state.armed) {
    blocks.emplace_back(
        Line{fmt::format("{:<14} {}", row.trigger, row.request.empty() ? "histogram" : row.request)});
  }
  if (state.tracking) blocks.emplace_back(Heading{"Tracking: " + TrackingText(*state.tracking)});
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

Figure ChangeFigure(std::int64_t bytes) { return {SignedBytes(bytes), static_cast<double>(bytes)}; }

Figure ShareFigure(std::uint64_t bytes, std::uint64_t total) {
  return {Share(bytes, total), total == 0 ? 0 : static_cast<double>(bytes) / static_cast<double>(total),
          true};
}

std::vector<Fact> FactsOf(const Report& report, Spelling spelling) {
  const JvmIdentity& jvm = report.jvm;
  std::vector<Fact> facts;
  if (!jvm.name.empty()) {
    facts.push_back(
        {"JVM", jvm.name + ' ' + jvm.version + (jvm.collector.empty() ? "" : ", " + jvm.collector)});
  }
  facts.push_back({"Taken", fmt::format("{}{}{}", report.time.empty() ? "" : report.time + ", ",
                                        report.trigger == Trigger::kFile ? "as a heap dump" : "by ",
                                        report.trigger == Trigger::kFile ? "" : NameOf(report.trigger))});
  if (!report.cause.empty()) facts.push_back({"Cause", report.cause});
  if (report.memory) facts.push_back({"Memory", MemoryText(*report.memory)});
  if (report.has_census) {
    const RowSum& totals = report.census.totals;
    facts.push_back(
        {"Counted",
         fmt::format("{} {}, {}{}", Grouped(totals.count),
                     report.shallow ? "objects, garbage included" : "live objects",
                     ReadableBytes(totals.bytes),
                     totals.classes == 0 ? "" : " in " + Counted(totals.classes, "class", "classes"))});
    if (const std::optional<RowSum>& rest = report.census.unrooted)
      facts.push_back(
          {"Unrooted",
           rest->count == 0
               ? "nothing: a root reaches every object in the dump"
               : fmt::format("no root reaches {}, {} ({} of the dump)",
                             Counted(rest->count, "further object", "further objects"),
                             ReadableBytes(rest->bytes), Share(rest->bytes, rest->bytes + totals.bytes))});
    const std::string memory =
        report.peak_memory_bytes ? ", using " + ReadableBytes(*report.peak_memory_bytes) : "";
    facts.push_back(
        report.engine == Engine::kDump
            ? Fact{"Read", fmt::format("in {}{}", ReadableTime(Millis(report.elapsed_ms)), memory)}
            : Fact{"Paused",
                   fmt::format("{} ({} engine; ready after {}{})", ReadableTime(Millis(report.pause_ms)),
                               NameOf(report.engine), ReadableTime(Millis(report.elapsed_ms)), memory)});
  }
  if (!report.has_census && report.process)
    facts.push_back({"Paused", ReadableTime(Millis(report.pause_ms))});
  if (report.census.tracking) facts.push_back({"Tracking", TrackingText(*report.census.tracking)});
  if (report.census.has_values)
    facts.push_back({"Values",
                     "this report shows some of the heap's contents, so take care with whom you share it",
                     Tone::kWarning});
  const auto spelt = [&](const std::string& text) {
    return spelling == Spelling::kFlags ? WithFlags(text) : text;
  };
  for (const std::string& warning : report.warnings)
    facts.push_back({"WARNING", spelt(warning), Tone::kWarning});
  for (const std::string& note : report.notes) facts.push_back({"Note", spelt(note), Tone::kQuiet});
  return facts;
}

std::vector<Section> SectionsOf(const Report& report, Spelling spelling, Medium medium) {
  const Census& census = report.census;
  const std::uint64_t total = census.totals.bytes;
  std::vector<Section> sections;
  if (!report.message.empty()) sections.push_back({"message", report.message, {}});
  if (!report.diagnoses.empty()) sections.push_back(DiagnosesSection(report.diagnoses));
  // Beside suspects, the account comes first if the answer is in it. A page has it in any case.
  const bool is_in_account =
      report.command == Command::kMemory || std::ranges::any_of(report.diagnoses, [](const Diagnosis& each) {
        return each.kind != "healthy" && each.kind != "live_heap" && each.kind != "large_allocation" &&
               each.kind != "region_waste";
      });
  const auto add_account = [&] {
    if (report.process) sections.push_back(ProcessSection(*report.process));
    if (census.native_owners)
      sections.push_back(NativeOwnersSection(*census.native_owners, !census.suspects));
  };
  if (is_in_account) add_account();
  if (report.state) sections.push_back(StateSection(*report.state));
  if (report.call) sections.push_back(CallSection(*report.call, report.trigger));
  if (census.suspects) sections.push_back(SuspectsSection(report, spelling));
  if (!is_in_account && medium == Medium::kPage) add_account();
  if (census.loaders) sections.push_back(LoadersSection(*census.loaders, total, spelling));
  if (report.growth) sections.push_back(GrowthSection(*report.growth));
  if (census.waste && census.waste_totals)
    sections.push_back(WasteSection(*census.waste, *census.waste_totals, total, spelling));
  if (census.sites) sections.push_back(SitesSection(*census.sites, total));
  if (census.objects) sections.push_back(ObjectsSection(*census.objects, total));
  if (census.retainers && report.command == Command::kTree && medium == Medium::kText)
    sections.push_back(TreeSection(*census.retainers, total));
  if (census.groups) sections.push_back(GroupsSection(*census.groups, total, spelling));
  const bool lists_classes = !census.classes.empty() || report.command == Command::kHistogram ||
                             report.command == Command::kSuspects || SpecOf(report.command).needs_class;
  if (report.has_census && lists_classes && !(census.groups && medium == Medium::kText))
    sections.push_back(ClassesSection(medium == Medium::kPage ? WithAllRows(census) : census, spelling));
  if (census.paths) sections.push_back(PathsSection(*census.paths, total));
  if (census.referrers) sections.push_back(ReferrersSection(*census.referrers));
  if (Section native = NativeSection(census);
      !native.blocks.empty() && !(report.command == Command::kMemory && census.native_owners))
    sections.push_back(std::move(native));
  if (report.threads)
    sections.push_back(report.has_census && report.command == Command::kThreads
                           ? ThreadSizesSection(*report.threads, total)
                           : ThreadsSection(*report.threads, report.trigger == Trigger::kOom));
  return sections;
}

}  // namespace heapcensus
