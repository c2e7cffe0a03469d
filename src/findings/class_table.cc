#include "findings/class_table.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "base/failure.h"
#include "base/java_names.h"
#include "request/class_pattern.h"

namespace heapcensus {
namespace {

/// Loaders with one label become `label#1`, `label#2`, and so on. The JDK's own keep theirs.
void NumberLoaders(std::vector<ClassInfo>& classes) {
  std::map<std::string, std::map<Node, std::size_t>> numbers;
  for (const ClassInfo& info : classes) {
    if (info.of_jdk_loader) continue;
    auto& loaders = numbers[info.loader];
    loaders.emplace(info.loader_node, loaders.size() + 1);
  }
  for (ClassInfo& info : classes) {
    if (info.of_jdk_loader) continue;
    const auto& loaders = numbers.at(info.loader);
    if (loaders.size() > 1 || IsJdkLoaderLabel(info.loader))
      info.loader += fmt::format("#{}", loaders.at(info.loader_node));
  }
}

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

void RefuseUnknownClasses(const Query& query, std::vector<ClassInfo> classes) {
  std::vector<Tally> tallies(classes.size());
  const ClassTable table(query, std::move(classes), std::move(tallies));
}

ClassTable::ClassTable(const Query& query, std::vector<ClassInfo> classes, std::vector<Tally> tallies)
    : query_(query),
      request_(query.request),
      classes_(std::move(classes)),
      tallies_(std::move(tallies)),
      matched_(classes_.size()) {
  NumberLoaders(classes_);
  MatchClasses(query.class_may_load_later);
  ChooseRows();
}

void ClassTable::AskAbout(ClassId id) {
  matched_[id] = true;
  rows_.push_back(id);
}

bool ClassTable::is_for_comparing() const {
  return ListsAllClasses(request_.command) && (query_.wants_all_rows || FormatOf(request_) == Format::kJson);
}

void ClassTable::MatchClasses(bool class_may_load_later) {
  for (const std::string& text : request_.classes) {
    const ClassPattern pattern(text);
    bool found = false;
    for (ClassId id = 0; id < classes_.size(); ++id) {
      if (!pattern.Matches(classes_[id].name)) continue;
      matched_[id] = true;
      found = true;
    }
    if (found) continue;
    warnings_.push_back(UnknownClassText(text, classes_));
    if (!class_may_load_later) throw Failure(StatusCode::kUnknownClass, "{}", warnings_.back());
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
    if (request_.sort == Sort::kRetained && retained_) return (*retained_)[id];
    return request_.sort == Sort::kCount ? tallies_[id].count : tallies_[id].bytes;
  };
  std::vector<ClassId> shown = rows_;
  std::sort(shown.begin(), shown.end(), [&](ClassId a, ClassId b) {
    return std::forward_as_tuple(weight(b), tallies_[b].bytes, classes_[a].name, classes_[a].loader, a) <
           std::forward_as_tuple(weight(a), tallies_[a].bytes, classes_[b].name, classes_[b].loader, b);
  });
  // A page has all classes, since it can be searched.
  if (request_.top != 0 && shown.size() > request_.top && FormatOf(request_) != Format::kHtml)
    shown.resize(request_.top);
  if (shown.size() > query_.max_rows) shown.resize(query_.max_rows);
  return shown;
}

std::vector<bool> ClassTable::Subject() const {
  std::vector<bool> subject = matched_;
  if (request_.classes.empty() && !rows_.empty()) subject[Shown().front()] = true;
  return subject;
}

std::vector<Step> ClassTable::Steps() const {
  return StepsOf(query_, !rows_.empty(),
                 request_.classes.empty() ? !rows_.empty() : std::ranges::count(matched_, true) > 0);
}

std::string ClassTable::SubjectName() const {
  const std::vector<bool> subject = Subject();
  std::set<std::string_view> names;
  for (ClassId id = 0; id < classes_.size(); ++id) {
    if (subject[id]) names.insert(classes_[id].name);
  }
  return names.size() == 1 ? std::string(*names.begin())
                           : fmt::format("{}", fmt::join(request_.classes, ", "));
}

void ClassTable::SetReferrers(Referrers referrers) {
  referrers.class_name = SubjectName();
  referrers_ = std::move(referrers);
}

ClassRow ClassTable::Row(ClassId id) const {
  ClassRow row{classes_[id].name, classes_[id].loader, tallies_[id].count, tallies_[id].bytes, {}, {}};
  if (retained_) row.retained_bytes = (*retained_)[id];
  if (reachable_) row.reachable_bytes = (*reachable_)[id];
  if (largest_) row.largest_retained_bytes = (*largest_)[id];
  if (!holders_.empty()) row.holders = holders_[id];
  return row;
}

std::vector<ClassRow> ClassTable::LargeHiddenRows(const std::vector<bool>& is_shown,
                                                  std::uint64_t total_bytes) const {
  constexpr std::uint64_t kSmallestPart = 2000;
  constexpr std::uint64_t kMostRows = 300;
  const auto weight = [&](ClassId id) { return retained_ ? (*retained_)[id] : tallies_[id].bytes; };
  std::vector<ClassId> large = rows_;
  std::erase_if(large, [&](ClassId id) { return is_shown[id] || weight(id) * kSmallestPart < total_bytes; });
  std::ranges::stable_sort(large, std::greater(), weight);
  large.resize(std::min({large.size(), kMostRows, query_.max_rows / 4}));
  std::vector<ClassRow> rows;
  rows.reserve(large.size());
  for (const ClassId id : large) rows.push_back(Row(id));
  return rows;
}

Findings ClassTable::CurrentFindings(Findings findings) const {
  findings.warnings = warnings_;
  Census& census = findings.census;
  for (const Tally& tally : tallies_) {
    if (tally.count > 0) AddRow(census.totals, tally);
  }
  std::vector<bool> is_shown(classes_.size());
  for (const ClassId id : Shown()) {
    is_shown[id] = true;
    census.classes.push_back(Row(id));
  }
  findings.rows_cut = rows_.size() > query_.max_rows && (request_.top == 0 || request_.top > query_.max_rows);
  if (query_.wants_all_rows && rows_.size() <= query_.max_rows) findings.all_rows.emplace();
  for (const ClassId id : rows_) {
    if (!is_shown[id]) AddRow(census.rest, tallies_[id]);
    if (findings.all_rows) findings.all_rows->emplace_back(Row(id)).holders.clear();
  }
  if (request_.group != GroupBy::kClass) census.groups = Grouping().Rows(request_, retained_of_groups_);
  if (ListsAllClasses(request_.command) &&
      (FormatOf(request_) == Format::kJson || FormatOf(request_) == Format::kHtml))
    census.more_classes = LargeHiddenRows(is_shown, census.totals.bytes);
  census.filtered = filtered_;
  census.referrers = referrers_;

  return findings;
}

}  // namespace heapcensus
