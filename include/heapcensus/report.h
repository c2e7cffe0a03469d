#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "heapcensus/holders.h"
#include "heapcensus/occasion.h"
#include "heapcensus/output.h"
#include "heapcensus/process.h"
#include "heapcensus/request.h"
#include "heapcensus/status.h"
#include "heapcensus/waste.h"

// docs/reports.md defines every figure. One that was not computed is an empty optional, never 0.
// All text is UTF-8. Later releases add members; they remove and reorder none.
namespace heapcensus {

/// A later figure less an earlier one.
struct Change {
  std::int64_t count = 0;
  std::int64_t bytes = 0;
  std::optional<std::int64_t> retained_bytes;
};

/// How many references lead through one field: `value`, `static Shop.ORDERS`, or `[]` for array elements.
struct FieldUse {
  std::string name;
  std::uint64_t references = 0;
};

/// One class in one loader.
struct ClassRow {
  std::string name;
  std::string loader;
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  std::optional<std::uint64_t> retained_bytes;
  std::optional<std::uint64_t> reachable_bytes;
  std::optional<Change> growth = {};
  std::optional<std::uint64_t> largest_retained_bytes = {};  ///< Of any one instance.
  std::vector<FieldUse> holders =
      {};  ///< For a page: the fields that hold most instances, through any collections.
};

/// The sum of several rows.
struct RowSum {
  std::uint64_t classes = 0;
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
};

/// The objects of one class within one referrer level.
struct ReferrerRow {
  std::string name;
  std::string loader;
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  std::vector<FieldUse> fields;
  /// The bytes of the instances that these objects lead to. Each instance counts for one of its holders.
  std::optional<std::uint64_t> held_bytes = {};
};

/// How many objects one kind of root holds directly.
struct RootRow {
  std::string kind;    ///< `stack`, `thread`, `jni_global`, `boot_loader`, `monitor` or `jvm`.
  std::string thread;  ///< For `stack`: the thread's name.
  std::uint64_t count = 0;
};

struct ReferrerLevel {
  std::vector<ReferrerRow> rows;
  RowSum rest;                 ///< The rows past `top`.
  std::vector<RootRow> roots;  ///< The roots that hold this level's objects.
};

struct Referrers {
  std::string class_name;
  std::vector<RootRow> roots;  ///< The roots that hold instances.
  std::vector<ReferrerLevel> levels;
};

/// The classes of one package or one loader.
struct GroupRow {
  std::string name;
  std::uint64_t classes = 0;
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  std::optional<std::uint64_t> retained_bytes;
};

struct ClassGroups {
  std::string by;  ///< `package` or `loader`.
  std::vector<GroupRow> rows;
  RowSum rest;
};

/// What was found in the heap.
struct Census {
  RowSum totals;  ///< The whole heap, whatever rows were asked for.
  std::vector<ClassRow> classes;
  RowSum rest;      ///< The rows past `top`.
  RowSum filtered;  ///< The rows that `include` and `exclude` took out.
  std::optional<Referrers> referrers;
  std::optional<std::vector<Suspect>> suspects = {};
  std::optional<Retainer> retainers = {};
  std::optional<Paths> direct_buffers = {};  ///< Their `bytes` lie outside the heap.
  std::optional<Paths> paths = {};
  std::optional<Loaders> loaders = {};
  std::optional<double> suspect_percent = {};  ///< The share of the heap that a suspect retains more than.
  std::vector<NativeRow> native = {};
  // These two are kept so that a later report can be compared with this one.
  std::optional<FieldSizes> fields = {};
  std::vector<ClassRow> more_classes = {};  ///< The large ones among `rest`.
  std::optional<std::vector<ObjectRow>> objects = {};
  std::optional<ClassGroups> groups = {};
  bool has_values = false;                          ///< It shows some of the heap's contents.
  std::optional<std::vector<WasteRow>> waste = {};  ///< Most bytes first.
  std::optional<WasteTotals> waste_totals = {};
  std::optional<TrackingState> tracking = {};
  std::optional<Allocated> sites = {};                         ///< For the whole heap, by whole stacks.
  std::optional<std::vector<NativeOwner>> native_owners = {};  ///< Most bytes first.
  std::optional<RegionWaste> region_waste = {};
  std::optional<RowSum> unrooted =
      {};  ///< The objects in a dump that no root reaches. They are not in `totals`.
};

/// The JVM's memory when a report was started.
struct Memory {
  std::optional<std::uint64_t> heap_used_bytes;  ///< Garbage included.
  std::optional<std::uint64_t> heap_limit_bytes;
  std::optional<std::uint64_t> metaspace_bytes;  ///< At the last collection.
  std::optional<std::uint64_t> resident_bytes;   ///< Of the whole process.
  std::optional<std::uint64_t> container_limit_bytes;
};

struct MemoryChange {
  std::string
      kind;  ///< `heap_used`, `heap_limit`, `metaspace`, `resident`, `container_limit`, or a NativeRow's.
  std::uint64_t before_bytes = 0;
  std::uint64_t bytes = 0;
};

/// What changed since an earlier report.
struct Growth {
  std::string since;
  Change totals;
  std::vector<ClassRow> classes;       ///< Most growth first, each with its `growth`.
  std::uint64_t unlisted_classes = 0;  ///< Changed too, but past `top`.
  std::uint64_t unknown_classes = 0;   ///< Listed in one report, and left out of the other.
  std::vector<FieldRow> fields = {};   ///< Those where the growth piles up, most first.
  std::vector<MemoryChange> memory = {};
  std::optional<Retainer> tree = {};             ///< For a page: who retains the growth.
  std::vector<MemoryChange> parts = {};          ///< Of the process, the one to look at first.
  std::vector<MemoryChange> native_owners = {};  ///< With the owner as the kind, most growth first.
};

struct JvmIdentity {
  std::int64_t pid = 0;
  std::string name;
  std::string version;
  std::string collector;  ///< Empty where unknown.
  std::string main;       ///< The main class or jar, without the program's arguments.
  // These two are set in a container, where many JVMs have the same pid.
  std::string host = {};
  std::string pid_namespace = {};
};

enum class Trigger {
  kAttach,
  kSignal,
  kApi,
  kOom,
  kThreshold,
  kInterval,
  kExit,
  kSocket,
  kEnter,
  kReturn,
  kFile,
  kContainer
};

struct Report {
  Command command = Command::kHistogram;
  Trigger trigger = Trigger::kApi;
  Engine engine = Engine::kJvmti;  ///< The engine that gave the figures; never `kAuto`.
  bool shallow = false;            ///< Garbage is counted too.
  bool complete = true;            ///< False where a budget or a fault cut the report down.
  std::vector<std::string> warnings;
  std::vector<std::string> notes;  ///< What the engine cannot see.
  std::string time;                ///< When the report was started: ISO 8601, UTC.
  JvmIdentity jvm;
  double pause_ms = 0;  ///< All the pauses that this report caused, added up.
  double elapsed_ms = 0;
  std::optional<std::uint64_t> peak_memory_bytes;
  Census census;
  std::string help;          ///< The answer to `help`, which has no figures.
  bool has_census = true;    ///< False where the heap was not counted, as for `threads`. Then `engine`, the
                             ///< times and `census` mean nothing.
  std::string cause = {};    ///< What set the trigger off.
  std::string message = {};  ///< The whole answer of a command such as `gc`.
  std::optional<Growth> growth = {};
  std::optional<std::vector<ThreadRow>> threads = {};
  std::optional<Call> call = {};
  std::optional<AgentState> state = {};
  std::optional<Memory> memory = {};
  std::optional<ProcessMemory> process = {};
  std::vector<Diagnosis> diagnoses = {};  ///< Most pressing first.
};

/// Formats the report, writes it and finishes `output`.
Status WriteReport(const Report& report, Format format, Output& output);

}  // namespace heapcensus
