#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/heap_graph.h"
#include "heapcensus/request.h"
#include "steps/class_groups.h"
#include "steps/findings.h"
#include "steps/task.h"

namespace heapcensus {

/// Whether the command's table has all classes, or only those of `class=`.
inline bool ListsAllClasses(Command command) {
  return command == Command::kHistogram || command == Command::kSuspects;
}

/// Throws as ClassTable would. For engines that know the classes before they pause the JVM.
void RefuseUnknownClasses(const Task& task, const std::vector<ClassInfo>& classes);

/// The figures of every class, and the choice among them that a request makes.
class ClassTable {
 public:
  /// Throws a Failure if `class=` matches nothing, unless the class may load later.
  ClassTable(const Task& task, const std::vector<ClassInfo>& classes, std::vector<Tally> tallies);

  /// Gives it the one row. That of an abstract class stands for all its implementations.
  void AskAbout(ClassId id);
  /// The classes whose instances count for each row. Rows that nobody will see are left out.
  Groups RowGroups() const;
  /// Whether a later report may be compared with this one.
  bool is_for_comparing() const;

  bool has_rows() const { return !rows_.empty(); }
  /// Whether there is a class to find referrers of.
  bool has_subject() const {
    return request_.classes.empty() ? has_rows() : std::ranges::count(matched_, true) > 0;
  }

  struct Choice {
    std::vector<ClassId> shown;  ///< The rows of the report, in order.
    std::vector<bool> subject;   ///< The classes that are asked about: those of `class=`, else the first row.
    std::string subject_name;    ///< The patterns, if those classes have several names.
  };
  Choice Chosen() const;

  ClassGrouping Grouping() const { return {request_.group, classes_, tallies_, rows_}; }

  /// By class, as far as steps have found them.
  struct Figures {
    std::optional<std::vector<std::uint64_t>> retained, reachable, largest, retained_of_groups;
    std::vector<std::vector<FieldUse>> holders;
  } figures;

  /// Adds its own to `findings`.
  Findings CurrentFindings(Findings findings = {}) const;

 private:
  void MatchClasses(bool class_may_load_later);
  void ChooseRows();
  std::vector<ClassId> Shown() const;
  ClassRow Row(ClassId id) const;

  std::vector<ClassRow> LargeHiddenRows(const std::vector<bool>& is_shown, std::uint64_t total_bytes) const;

  const Task& task_;
  const Request& request_;
  const std::vector<ClassInfo>& classes_;
  std::vector<Tally> tallies_;
  std::vector<bool> matched_;
  Groups row_groups_;
  std::vector<ClassId> rows_;
  RowSum filtered_;
  std::vector<std::string> warnings_;
};

}  // namespace heapcensus
