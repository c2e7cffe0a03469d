#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "heapcensus/report.h"

namespace heapcensus {

/// What was found about one of a query's objects; nothing if it is not live.
struct SubjectFinding {
  std::optional<std::uint64_t> retained_bytes;
  std::optional<RootPath> path;
};

/// A census as far as it has got.
struct Findings {
  Census census;
  std::vector<std::string> warnings;
  std::vector<std::string> missing;  ///< What is still to come, such as "retained sizes".
  std::vector<std::string> notes;
  bool rows_cut = false;  ///< The query's `max_rows` left out rows that `top` asks for.
  /// Every class with instances, if the query wants them and they fit its `max_rows`.
  std::optional<std::vector<ClassRow>> all_rows;
  std::vector<SubjectFinding> subjects;
  std::optional<std::vector<ThreadRow>> threads;
  std::optional<std::uint64_t> dump_bytes;  ///< Set once the query's dump is whole.
};

}  // namespace heapcensus
