#include <fmt/format.h>

#include "base/text.h"
#include "report/document.h"
#include "report/phrases.h"

namespace heapcensus {
namespace {

/// Whether two paths read the same, their threads' names aside.
bool ReadTheSame(const RootPath& a, const RootPath& b) {
  return a.root == b.root && a.method == b.method &&
         std::ranges::equal(a.steps, b.steps, [](const PathStep& x, const PathStep& y) {
           return x.field == y.field && x.name == y.name;
         });
}

// JSON has them all.
constexpr std::size_t kRootsShown = 5;
constexpr std::size_t kLoaderPathsShown = 10;

void AddRoots(Section& section, const std::vector<RootRow>& roots, std::string_view what) {
  for (std::size_t i = 0; i < std::min(roots.size(), kRootsShown); ++i) {
    section.blocks.emplace_back(
        Line{fmt::format("Root: {} {} held by {}", Grouped(roots[i].count), what, RootText(roots[i]))});
  }
  if (roots.size() > kRootsShown) {
    section.blocks.emplace_back(Line{fmt::format("Root: {} more", roots.size() - kRootsShown)});
  }
}

Table LevelTable(const ReferrerLevel& level) {
  Table table{{"Count", "Size", "References", "Class: fields"}, {}};
  if (level.rows[0].held_bytes) table.titles.insert(table.titles.end() - 1, "Leads to");
  for (const ReferrerRow& row : level.rows) {
    std::uint64_t references = 0;
    for (const FieldUse& field : row.fields) references += field.references;
    table.rows.push_back({{CountFigure(row.count), BytesFigure(row.bytes), CountFigure(references)},
                          ClassLabel(row.name, row.loader) + ": " + FieldsText(row.fields)});
    if (level.rows[0].held_bytes)
      table.rows.back().figures.push_back(BytesFigure(row.held_bytes.value_or(0)));
  }
  if (level.rest.classes > 0) {
    table.rows.push_back({{CountFigure(level.rest.count), BytesFigure(level.rest.bytes)},
                          fmt::format("({})", Counted(level.rest.classes, "other class", "other classes")),
                          true});
  }
  return table;
}

Table ContentsTable(const Suspect& suspect, std::uint64_t total_bytes) {
  Table table{{"Count", "Size", "Heap", "Class"}, {}};
  ContentRow rest{"(other classes)", suspect.retained_count, suspect.retained_bytes};
  const auto add = [&](const ContentRow& row) {
    table.rows.push_back(
        {{CountFigure(row.count), BytesFigure(row.bytes), ShareFigure(row.bytes, total_bytes)},
         row.name,
         &row == &rest});
  };
  for (const ContentRow& row : suspect.contents) {
    add(row);
    rest.count -= std::min(rest.count, row.count);
    rest.bytes -= std::min(rest.bytes, row.bytes);
  }
  if (rest.count > 0) add(rest);
  return table;
}

void AddPaths(Section& section, const Paths& paths, std::string_view one, std::string_view many) {
  std::uint64_t count = paths.count;
  std::uint64_t bytes = paths.bytes;
  for (std::size_t i = 0; i < paths.paths.size(); ++i) {
    const HeldPath& held = paths.paths[i];
    section.blocks.emplace_back(
        Heading{fmt::format("Path {}: {} ({}) in {}", i + 1, ReadableBytes(held.bytes),
                            Share(held.bytes, paths.bytes), Counted(held.count, one, many))});
    AddAllocated(held.allocated, section);
    section.blocks.emplace_back(held.path);
    count -= held.count;
    bytes -= held.bytes;
  }
  if (paths.path_count <= paths.paths.size()) return;
  section.blocks.emplace_back(Heading{
      fmt::format("{}: {} in {}", Counted(paths.path_count - paths.paths.size(), "other path", "other paths"),
                  ReadableBytes(bytes), Counted(count, one, many))});
}

void AddLoaderPaths(Section& section, const std::vector<LoaderRow>& rows) {
  std::vector<std::pair<const LoaderRow*, std::size_t>> groups;
  for (const LoaderRow& row : rows) {
    if (!row.path) continue;
    const auto same = std::find_if(groups.begin(), groups.end(), [&](const auto& group) {
      return ReadTheSame(*group.first->path, *row.path);
    });
    if (same != groups.end()) {
      ++same->second;
    } else if (groups.size() < kLoaderPathsShown) {
      groups.emplace_back(&row, 0);
    }
  }
  for (const auto& [row, others] : groups) {
    section.blocks.emplace_back(
        Heading{fmt::format("What keeps {}{} alive", row->name,
                            others == 0 ? "" : fmt::format(" and {} more of these", others))});
    section.blocks.emplace_back(*row->path);
    if (row->duplicates.empty()) continue;
    section.blocks.emplace_back(
        Line{fmt::format("Duplicates: {}{}", fmt::join(row->duplicates, ", "),
                         row->duplicate_classes > row->duplicates.size() ? ", ..." : "")});
  }
}

}  // namespace

Section SuspectsSection(const Report& report, Spelling spelling) {
  const Census& census = report.census;
  const std::string_view diagnosis = report.diagnoses.empty() ? std::string_view() : report.diagnoses[0].kind;
  const bool is_elsewhere =
      !diagnosis.empty() && std::ranges::count(report.diagnoses, "live_heap", &Diagnosis::kind) == 0 &&
      std::ranges::none_of(*census.suspects,
                           [](const Suspect& each) { return each.native_bytes.has_value(); });
  const std::vector<Suspect>& suspects = census.suspects.value();
  Section section{"suspects",
                  is_elsewhere ? "Suspects: only the largest holders, since live objects do not fill the heap"
                               : "Suspects",
                  {}};
  if (suspects.empty()) {
    const double percent = census.suspect_percent.value_or(Request().share_percent);
    section.blocks.emplace_back(
        Line{fmt::format("Nothing but the JDK's usual tables retains over {}% of the heap.", percent)});
    if (!is_elsewhere || diagnosis == "healthy")
      section.blocks.emplace_back(
          Line{fmt::format("For a smaller leak, {}compare two saved reports with diff.",
                           percent > 3 ? "try " + Spelt("share", "3%", spelling) + ", or " : "")});
  }
  const auto whole_of = [&](const Suspect& each) {
    return census.totals.bytes + (each.is_unrooted ? census.unrooted.value_or(RowSum{}).bytes : 0);
  };
  Table overview{{"Holds", "Heap", "Suspect"}, {}};
  for (const Suspect& each : suspects) {
    overview.rows.push_back(
        {{BytesFigure(each.native_bytes.value_or(each.retained_bytes)),
          each.native_bytes ? Figure{"outside"} : ShareFigure(each.retained_bytes, whole_of(each))},
         fmt::format("{}. {}{}{}", overview.rows.size() + 1, each.owner.empty() ? each.name : each.owner,
                     each.entries ? ", with " + Counted(*each.entries, "entry", "entries") : "",
                     each.within ? fmt::format(" (part of {})", *each.within) : "")});
    overview.rows.back().card = overview.rows.size();
  }
  if (suspects.size() > 1) section.blocks.emplace_back(overview);
  for (std::size_t i = 0; i < suspects.size(); ++i) {
    const Suspect& suspect = suspects[i];
    section.blocks.emplace_back(Heading{VerdictText(suspect, i), is_elsewhere ? Tone::kTitle : Tone::kAlarm});
    AddAllocated(suspect.allocated, section);
    section.blocks.emplace_back(suspect.path);
    for (const RootPath& other : suspect.other_paths)
      section.blocks.insert(section.blocks.end(), {Line{"Also held by:"}, other});
    if (suspect.retained_count == 1 || suspect.native_bytes)
      continue;  // One large array, or nothing much in the heap.
    section.blocks.emplace_back(Line{fmt::format(
        "The memory accumulates in {}{}, which {} {}:",
        suspect.count == 1 ? "this " : Grouped(suspect.count) + " instances of ", suspect.name,
        suspect.count == 1 ? "retains" : "retain", Counted(suspect.retained_count, "object", "objects"))});
    section.blocks.emplace_back(ContentsTable(suspect, whole_of(suspect)));
  }
  return section;
}

Section ReferrersSection(const Referrers& referrers) {
  Section section{"referrers", "Who holds " + referrers.class_name, {}};
  AddRoots(section, referrers.roots, "of the instances");
  for (std::size_t i = 0; i < referrers.levels.size(); ++i) {
    const ReferrerLevel& level = referrers.levels[i];
    const std::string held = i == 0 ? "an instance" : fmt::format("level {}", i);
    if (level.rows.empty()) {
      section.blocks.emplace_back(
          Heading{fmt::format("Level {}: no {}object holds {}", i + 1, i == 0 ? "" : "further ", held)});
      break;
    }
    section.blocks.emplace_back(Heading{fmt::format("Level {}: objects that hold {}", i + 1, held)});
    section.blocks.emplace_back(LevelTable(level));
    AddRoots(section, level.roots, "of these");
  }
  return section;
}

Section PathsSection(const Paths& paths, std::uint64_t total_bytes) {
  Section section{"paths",
                  fmt::format("Paths to {}: {} retaining {} ({} of the heap)", paths.class_name,
                              Counted(paths.count, "instance", "instances"), ReadableBytes(paths.bytes),
                              Share(paths.bytes, total_bytes)),
                  {}};
  AddPaths(section, paths, "instance", "instances");
  return section;
}

Section NativeSection(const Census& census) {
  // Every server has a few buffers.
  constexpr std::uint64_t kBytesWorthPaths = 1 << 20;
  Section section{"direct_buffers", "Outside the heap", {}};
  const Paths buffers = census.direct_buffers.value_or(Paths{});
  for (const NativeRow& row : census.native) {
    if (row.kind != "direct_buffers") section.blocks.emplace_back(Line{row.summary});
  }
  if (buffers.bytes < kBytesWorthPaths) return section;
  section.title += fmt::format(": {} in {}", ReadableBytes(buffers.bytes),
                               Counted(buffers.count, "direct buffer", "direct buffers"));
  AddPaths(section, buffers, "buffer", "buffers");
  return section;
}

Section LoadersSection(const Loaders& loaders, std::uint64_t total_bytes, Spelling spelling) {
  Table table{{"Classes", "Duplicates", "Instances", "Size", "Retained", "Heap", "Loader"}, {}};
  for (const LoaderRow& row : loaders.rows) {
    std::vector<Figure> figures{CountFigure(row.classes), CountFigure(row.duplicate_classes),
                                CountFigure(row.count), BytesFigure(row.bytes)};
    if (row.retained_bytes) {
      figures.insert(figures.end(),
                     {BytesFigure(*row.retained_bytes), ShareFigure(*row.retained_bytes, total_bytes)});
    }
    const bool named = !row.class_name.empty() && !row.name.starts_with(row.class_name);
    table.rows.push_back({figures, named ? fmt::format("{} ({})", row.name, row.class_name) : row.name});
  }
  if (loaders.count > loaders.rows.size()) {
    const std::string rest = Counted(loaders.count - loaders.rows.size(), "other loader", "other loaders");
    table.rows.push_back({{}, '(' + rest + "; " + Spelt("top", "0", spelling) + " shows all)", true});
  }
  Section section{"loaders", "Class loaders: " + Grouped(loaders.count), {table}};
  AddLoaderPaths(section, loaders.rows);
  return section;
}

}  // namespace heapcensus
