#include "steps/class_table.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "base/failure.h"
#include "base/java_names.h"
#include "graph/class_list.h"
#include "request/class_pattern.h"

namespace heapcensus {
namespace {

bool AnyMatches(const std::vector<ClassPattern>& patterns, std::string_view name) {
  return std::any_of(patterns.begin(), patterns.end(), [&](auto& pattern) { return pattern.Matches(name); });
}

void AddRow(RowSum& sum, const Tally& tally) {
  ++sum.classes;
  sum.count += tally.count;
  sum.bytes += tally.bytes;
}

std::string UnknownClassText(const std::string& text, const std::vector<ClassInfo>& classes) {
  std::vector<std::string_view> names;
  names.reserve(classes.size());
  for (const ClassInfo& info : classes) names.emplace_back(info.name);
  const std::vector<std::string> nearest = ClassPattern(text).Nearest(names);
  if (nearest.empty()) {
    return fmt::format("no loaded class matches '{}'; check the name, or try a glob such as *Order*", text);
  }
  return fmt::format("no loaded class matches '{}'; did you mean {}?", text, fmt::join(nearest, " or "));
}

}  // namespace

void RefuseUnknownClasses(const Task& task, const std::vector<ClassInfo>& classes) {
  std::vector<Tally> tallies(classes.size());
  const ClassTable table(task, classes, std::move(tallies));
}

ClassTable::ClassTable(const Task& task, const std::vector<ClassInfo>& classes, std::vector<Tally> tallies)
    : task_(task),
      request_(task.request),
      classes_(classes),
      tallies_(std::move(tallies)),
      matched_(classes_.size()),
      row_groups_(static_cast<ClassId>(classes_.size())) {
  MatchClasses(task.class_may_load_later);
  ChooseRows();
}

void ClassTable::AskAbout(ClassId id) {
  matched_[id] = true;
  rows_.push_back(id);
  std::vector<bool> is_below(classes_.size());
  AddSubtypes(
      classes_, [&](ClassId base) { return base == id && classes_[id].is_abstract; }, is_below);
  for (ClassId each = 0; each < classes_.size(); ++each) {
    if (!is_below[each]) continue;
    tallies_[id] += std::exchange(tallies_[each], {});
    row_groups_.by_class[each].group = id;
  }
}

bool ClassTable::is_for_comparing() const {
  return ListsAllClasses(request_.command) && (task_.wants_all_rows || FormatOf(request_) == Format::kJson);
}

void ClassTable::MatchClasses(bool class_may_load_later) {
  std::vector<bool> is_base(classes_.size());
  for (const std::string& text : request_.classes) {
    const ClassPattern pattern(text);
    bool found = false;
    for (ClassId id = 0; id < classes_.size(); ++id) {
      if (!pattern.Matches(classes_[id].name)) continue;
      matched_[id] = true;
      found = true;
      // A glob that happens to cover an interface does not ask for classes outside it.
      if (request_.subclasses || (classes_[id].is_abstract && text.find('*') == std::string::npos))
        is_base[id] = true;
    }
    if (found) continue;
    warnings_.push_back(UnknownClassText(text, classes_));
    if (!class_may_load_later) throw Failure(StatusCode::kUnknownClass, "{}", warnings_.back());
  }
  std::vector<bool> is_below(classes_.size());
  AddSubtypes(
      classes_, [&](ClassId id) { return is_base[id]; }, is_below);
  bool has_any = false;
  for (ClassId id = 0; id < classes_.size(); ++id) {
    if (is_below[id] && tallies_[id].count > 0) matched_[id] = has_any = true;
  }
  // Its row would only say 0.
  for (ClassId id = 0; id < classes_.size() && has_any; ++id) {
    if (is_base[id] && classes_[id].is_abstract) matched_[id] = false;
  }
}

void ClassTable::ChooseRows() {
  const std::vector<ClassPattern> include(request_.include.begin(), request_.include.end());
  const std::vector<ClassPattern> exclude(request_.exclude.begin(), request_.exclude.end());
  for (ClassId id = 0; id < classes_.size(); ++id) {
    if (ListsAllClasses(request_.command) ? tallies_[id].count == 0 : !matched_[id]) continue;
    const std::string& name = classes_[id].name;
    if ((include.empty() || AnyMatches(include, name)) && !AnyMatches(exclude, name)) {
      rows_.push_back(id);
    } else {
      AddRow(filtered_, tallies_[id]);
    }
  }
}

std::vector<ClassId> ClassTable::Shown() const {
  const auto weight = [&](ClassId id) {
    if (request_.sort == Sort::kRetained && figures.retained) return (*figures.retained)[id];
    return request_.sort == Sort::kCount ? tallies_[id].count : tallies_[id].bytes;
  };
  std::vector<ClassId> shown = rows_;
  // A page has all classes, since it can be searched.
  const bool has_top = request_.top != 0 && FormatOf(request_) != Format::kHtml;
  const std::size_t count =
      std::min<std::uint64_t>({shown.size(), task_.max_rows, has_top ? request_.top : shown.size()});
  std::ranges::partial_sort(
      shown, shown.begin() + static_cast<std::ptrdiff_t>(count), [&](ClassId a, ClassId b) {
        return std::forward_as_tuple(weight(b), tallies_[b].bytes, classes_[a].name, classes_[a].loader, a) <
               std::forward_as_tuple(weight(a), tallies_[a].bytes, classes_[b].name, classes_[b].loader, b);
      });
  shown.resize(count);
  return shown;
}

Groups ClassTable::RowGroups() const {
  Groups groups = row_groups_;
  if (request_.sort == Sort::kRetained || task_.wants_all_rows || is_for_comparing() ||
      FormatOf(request_) == Format::kHtml)
    return groups;
  std::vector<bool> is_shown(classes_.size());
  for (const ClassId id : Shown()) is_shown[id] = true;
  for (Groups::OfClass& each : groups.by_class)
    each.group = is_shown[each.group] ? each.group : Groups::kNone;
  return groups;
}

ClassTable::Choice ClassTable::Chosen() const {
  Choice chosen{Shown(), matched_, ""};
  if (request_.classes.empty() && !chosen.shown.empty()) chosen.subject[chosen.shown.front()] = true;
  std::set<std::string_view> names;
  for (ClassId id = 0; id < classes_.size(); ++id) {
    if (chosen.subject[id]) names.insert(classes_[id].name);
  }
  chosen.subject_name =
      names.size() == 1 ? std::string(*names.begin()) : fmt::format("{}", fmt::join(request_.classes, ", "));
  return chosen;
}

ClassRow ClassTable::Row(ClassId id) const {
  ClassRow row{classes_[id].name, classes_[id].loader, tallies_[id].count, tallies_[id].bytes, {}, {}};
  if (figures.retained) row.retained_bytes = (*figures.retained)[id];
  if (figures.reachable) row.reachable_bytes = (*figures.reachable)[id];
  if (figures.largest) row.largest_retained_bytes = (*figures.largest)[id];
  if (!figures.holders.empty()) row.holders = figures.holders[id];
  return row;
}

std::vector<ClassRow> ClassTable::LargeHiddenRows(const std::vector<bool>& is_shown,
                                                  std::uint64_t total_bytes) const {
  constexpr std::uint64_t kSmallestPart = 2000;
  constexpr std::uint64_t kMostRows = 300;
  const auto weight = [&](ClassId id) {
    return figures.retained ? (*figures.retained)[id] : tallies_[id].bytes;
  };
  std::vector<ClassId> large = rows_;
  std::erase_if(large, [&](ClassId id) { return is_shown[id] || weight(id) * kSmallestPart < total_bytes; });
  std::ranges::stable_sort(large, std::greater(), weight);
  large.resize(std::min({large.size(), kMostRows, task_.max_rows / 4}));
  std::vector<ClassRow> rows;
  rows.reserve(large.size());
  for (const ClassId id : large) rows.push_back(Row(id));
  return rows;
}

Findings ClassTable::CurrentFindings(Findings findings) const {
  findings.warnings.insert(findings.warnings.begin(), warnings_.begin(), warnings_.end());
  Census& census = findings.census;
  for (const Tally& tally : tallies_) {
    if (tally.count > 0) AddRow(census.totals, tally);
  }
  std::vector<bool> is_shown(classes_.size());
  for (const ClassId id : Shown()) {
    is_shown[id] = true;
    census.classes.push_back(Row(id));
  }
  findings.rows_cut = rows_.size() > task_.max_rows && (request_.top == 0 || request_.top > task_.max_rows);
  if (task_.wants_all_rows && rows_.size() <= task_.max_rows) findings.all_rows.emplace();
  for (const ClassId id : rows_) {
    if (!is_shown[id]) AddRow(census.rest, tallies_[id]);
    if (findings.all_rows) findings.all_rows->emplace_back(Row(id)).holders.clear();
  }
  if (request_.group != GroupBy::kClass)
    census.groups = Grouping().Rows(request_, figures.retained_of_groups);
  if (ListsAllClasses(request_.command) &&
      (FormatOf(request_) == Format::kJson || FormatOf(request_) == Format::kHtml))
    census.more_classes = LargeHiddenRows(is_shown, census.totals.bytes);
  census.filtered = filtered_;

  return findings;
}

}  // namespace heapcensus
