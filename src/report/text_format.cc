#include <fmt/format.h>

#include <map>

#include "base/java_names.h"
#include "base/text.h"
#include "report/formats.h"
#include "report/text_table.h"
#include "request/grammar.h"

namespace heapcensus {
namespace {

// JSON has them all.
constexpr std::size_t kFieldsShown = 3;
constexpr std::size_t kRootsShown = 5;

std::string Counted(std::uint64_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", Grouped(count), count == 1 ? one : many);
}

std::string Share(std::uint64_t bytes, std::uint64_t total) {
  if (bytes == 0 || total == 0) return "0%";
  const double percent = 100.0 * static_cast<double>(bytes) / static_cast<double>(total);
  if (percent < 0.05) return "<0.1%";
  if (percent >= 99.95) return bytes == total ? "100%" : ">99.9%";
  return fmt::format("{:.1f}%", percent);
}

/// The JDK's three loaders go unmentioned.
template <class Row>
std::string ClassLabel(const Row& row) {
  const bool usual = row.loader == kBootLoaderLabel || row.loader == "platform" || row.loader == "app";
  return Printable(usual ? row.name : fmt::format("{} (loader {})", row.name, row.loader));
}

std::string Header(const Report& report) {
  const JvmIdentity& jvm = report.jvm;
  const RowSum& totals = report.census.totals;
  std::string out = fmt::format("heapcensus {}{} (pid {})\n", SpecOf(report.command).name,
                                jvm.main.empty() ? "" : " of " + Printable(jvm.main), jvm.pid);
  out += fmt::format("JVM      {} {}{}\n", Printable(jvm.name), Printable(jvm.version),
                     jvm.collector.empty() ? "" : ", " + jvm.collector);
  out += fmt::format("Taken    {}, by {}\n", report.time, NameOf(report.trigger));
  out += fmt::format("Counted  {} {}, {} in {}\n", Grouped(totals.count),
                     report.shallow ? "objects, garbage included" : "live objects",
                     ReadableBytes(totals.bytes), Counted(totals.classes, "class", "classes"));
  out += fmt::format("Paused   {} ({} engine; ready after {}", ReadableTime(Millis(report.pause_ms)),
                     NameOf(report.engine), ReadableTime(Millis(report.elapsed_ms)));
  if (report.peak_memory_bytes) out += ", using " + ReadableBytes(*report.peak_memory_bytes);
  out += ")\n";
  for (const std::string& warning : report.warnings) out += "WARNING  " + Printable(warning) + '\n';
  for (const std::string& note : report.notes) out += "Note     " + Printable(note) + '\n';
  return out;
}

std::string Classes(const Census& census) {
  if (census.classes.empty() && census.filtered.classes == 0) return "  No class matches.\n";
  const std::uint64_t total = census.totals.bytes;
  const ClassRow first = census.classes.empty() ? ClassRow{} : census.classes.front();
  std::vector<std::string> titles{"Count", "Size", "Heap"};
  if (first.retained_bytes) titles.insert(titles.end(), {"Retained", "Heap"});
  if (first.reachable_bytes) titles.insert(titles.end(), {"Reachable", "Heap"});
  TextTable table;
  table.AddRow(titles, "Class");
  for (const ClassRow& row : census.classes) {
    std::vector<std::string> figures{Grouped(row.count)};
    for (const auto& bytes : {std::optional(row.bytes), row.retained_bytes, row.reachable_bytes}) {
      if (bytes) figures.insert(figures.end(), {ReadableBytes(*bytes), Share(*bytes, total)});
    }
    table.AddRow(figures, ClassLabel(row));
  }
  const auto add_sum = [&](const RowSum& sum, std::string_view which) {
    if (sum.classes == 0) return;
    table.AddRow({Grouped(sum.count), ReadableBytes(sum.bytes), Share(sum.bytes, total)},
                 fmt::format("({}{})", Counted(sum.classes, "other class", "other classes"), which));
  };
  add_sum(census.rest, "; top:0 shows all");
  add_sum(census.filtered, ", filtered out");
  return table.Render();
}

std::string Fields(const std::vector<FieldUse>& fields) {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < std::min(fields.size(), kFieldsShown); ++i) {
    const std::string name = fields[i].name == "[]" ? "elements" : Printable(fields[i].name);
    parts.push_back(fields.size() == 1 ? name : fmt::format("{} ({})", name, Grouped(fields[i].references)));
  }
  if (fields.size() > kFieldsShown) parts.push_back(Grouped(fields.size() - kFieldsShown) + " more");
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string RootText(const RootRow& root) {
  if (root.kind == "stack") {
    return root.thread.empty() ? "other threads' stacks"
                               : "the stack of thread \"" + Printable(root.thread) + '"';
  }
  if (root.kind == "thread") return "being running threads";
  if (root.kind == "jni_global") return "JNI global references";
  if (root.kind == "boot_loader") return "the boot class loader";
  return root.kind == "monitor" ? "locks in use" : "the JVM itself";
}

void AddRoots(TextTable& table, const std::vector<RootRow>& roots, std::string_view what) {
  for (std::size_t i = 0; i < std::min(roots.size(), kRootsShown); ++i) {
    table.AddLine(fmt::format("  Root: {} {} held by {}", Grouped(roots[i].count), what, RootText(roots[i])));
  }
  if (roots.size() > kRootsShown) table.AddLine(fmt::format("  Root: {} more", roots.size() - kRootsShown));
}

std::string ReferrerLevels(const Referrers& referrers) {
  TextTable table;
  table.AddLine("Who holds " + Printable(referrers.class_name));
  AddRoots(table, referrers.roots, "of the instances");
  for (std::size_t i = 0; i < referrers.levels.size(); ++i) {
    const ReferrerLevel& level = referrers.levels[i];
    const std::string held = i == 0 ? "an instance" : fmt::format("level {}", i);
    table.AddLine("");
    if (level.rows.empty()) {
      table.AddLine(fmt::format("Level {}: no {}object holds {}", i + 1, i == 0 ? "" : "further ", held));
      break;
    }
    table.AddLine(fmt::format("Level {}: objects that hold {}", i + 1, held));
    table.AddRow({"Count", "Size", "References"}, "Class: fields");
    for (const ReferrerRow& row : level.rows) {
      std::uint64_t references = 0;
      for (const FieldUse& field : row.fields) references += field.references;
      table.AddRow({Grouped(row.count), ReadableBytes(row.bytes), Grouped(references)},
                   ClassLabel(row) + ": " + Fields(row.fields));
    }
    if (level.rest.classes > 0) {
      table.AddRow({Grouped(level.rest.count), ReadableBytes(level.rest.bytes)},
                   fmt::format("({})", Counted(level.rest.classes, "other class", "other classes")));
    }
    AddRoots(table, level.roots, "of these");
  }
  return table.Render();
}

}  // namespace

std::string FormatText(const Report& report) {
  if (report.command == Command::kHelp) return report.help;
  std::string out = Header(report) + '\n' + Classes(report.census);
  if (report.census.referrers) out += '\n' + ReferrerLevels(*report.census.referrers);
  return out +
         (report.complete ? "\nEnd of heapcensus report\n" : "\nEnd of heapcensus report (incomplete)\n");
}

}  // namespace heapcensus
