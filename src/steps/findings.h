#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/supervisor.h"
#include "graph/node_set.h"
#include "heapcensus/report.h"
#include "heapcensus/status.h"
#include "steps/task.h"

namespace heapcensus {

/// What was found about one of a task's objects; nothing if it is not live.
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
  bool rows_cut = false;  ///< The task's `max_rows` left out rows that `top` asks for.
  /// Every class with instances, if the task wants them and they fit its `max_rows`.
  std::optional<std::vector<ClassRow>> all_rows;
  std::vector<SubjectFinding> subjects;
  std::optional<std::vector<ThreadRow>> threads;
  std::optional<WrittenDump> dump;
  std::vector<Suspect> native_suspects;  ///< Until they are ranked among the others.
  std::vector<MappedFile> file_holders;
};

/// How an engine's attempt ended: the last findings that it published, and what stopped it, if anything.
struct Attempt {
  std::optional<Findings> findings;
  Status status;
};

/// What runs an Analysis: the helper, or the JVM's or the command line's own process. Several threads may
/// call it.
class Host : public Supervisor {
 public:
  /// How much more memory the analysis may take now.
  virtual std::uint64_t SpareBytes() { return std::numeric_limits<std::uint64_t>::max() / 4; }

  /// Whether the application is stopped meanwhile.
  virtual bool JvmWaits() const { return false; }

  /// Throws a Failure unless a step may take about this much more.
  virtual void RequireMemory(std::uint64_t /*more_bytes*/, std::string_view /*what*/) {}

  /// From here on, only these objects are read, and of arrays of primitives only the start unless it
  /// `reads_arrays`.
  virtual void Marked(const NodeSet& /*live*/, bool /*reads_arrays*/) {}

  /// Null unless the process has been accounted for.
  virtual const native::Account* Account() const { return nullptr; }
  /// Visits the longs in dead objects that `is_candidate` accepts, each with its `Class.field`.
  virtual void ForEachDeadHolder(const NodeSet& /*live*/,
                                 const std::function<bool(std::uint64_t)>& /*is_candidate*/,
                                 const std::function<void(std::uint64_t, const std::string&)>& /*visit*/) {}
  /// Called after each step, by one thread at a time, so that a later failure loses nothing.
  virtual void Publish(const Findings& findings) = 0;
};

}  // namespace heapcensus
