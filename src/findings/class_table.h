#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/tally.h"
#include "findings/class_groups.h"
#include "findings/findings.h"
#include "findings/query.h"
#include "findings/steps.h"
#include "graph/heap_graph.h"
#include "heapcensus/request.h"

namespace heapcensus {

/// Throws as ClassTable would. For engines that know the classes before they pause the JVM.
void RefuseUnknownClasses(const Query& query, std::vector<ClassInfo> classes);

/// The figures of every class, and the choice among them that a request makes.
class ClassTable {
 public:
  /// Throws a Failure if `class=` matches nothing, unless the class may load later.
  ClassTable(const Query& query, std::vector<ClassInfo> classes, std::vector<Tally> tallies);

  /// As if `class=` had named it.
  void AskAbout(ClassId id);
  /// Whether a later report may be compared with this one.
  bool is_for_comparing() const;

  const std::vector<ClassInfo>& classes() const { return classes_; }

  /// The rows that the report shows, in order.
  std::vector<ClassId> Shown() const;
  /// The classes whose referrers are asked for: those of `class=`, else the first row.
  std::vector<bool> Subject() const;
  /// Their name; the patterns, if they have several.
  std::string SubjectName() const;

  /// What the query asks for beyond the counts.
  std::vector<Step> Steps() const;

  void SetRetained(std::vector<std::uint64_t> bytes) { retained_ = std::move(bytes); }
  void SetReachable(std::vector<std::uint64_t> bytes) { reachable_ = std::move(bytes); }
  void SetLargest(std::vector<std::uint64_t> bytes) { largest_ = std::move(bytes); }
  void SetHolders(std::vector<std::vector<FieldUse>> holders) { holders_ = std::move(holders); }
  void SetRetainedOfGroups(std::vector<std::uint64_t> bytes) { retained_of_groups_ = std::move(bytes); }
  ClassGrouping Grouping() const { return {request_.group, classes_, tallies_, rows_}; }
  void SetReferrers(Referrers referrers);

  /// Adds its own to `findings`.
  Findings CurrentFindings(Findings findings = {}) const;

 private:
  void MatchClasses(bool class_may_load_later);
  void ChooseRows();
  ClassRow Row(ClassId id) const;

  std::vector<ClassRow> LargeHiddenRows(const std::vector<bool>& is_shown, std::uint64_t total_bytes) const;

  const Query& query_;
  const Request& request_;
  std::vector<ClassInfo> classes_;
  std::vector<Tally> tallies_;
  std::vector<bool> matched_;
  std::vector<ClassId> rows_;
  RowSum filtered_;
  std::vector<std::string> warnings_;
  std::optional<std::vector<std::uint64_t>> retained_;
  std::optional<std::vector<std::uint64_t>> reachable_;
  std::optional<std::vector<std::uint64_t>> largest_;
  std::optional<std::vector<std::uint64_t>> retained_of_groups_;
  std::vector<std::vector<FieldUse>> holders_;
  std::optional<Referrers> referrers_;
};

}  // namespace heapcensus
