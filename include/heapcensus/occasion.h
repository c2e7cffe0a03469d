#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace heapcensus {

// The parts of a report that tell what the JVM and the agent were doing.

struct StackFrame {
  std::string method;  ///< With its class: `com.acme.Batch.run`.
  std::string file;    ///< Empty if the class was compiled without it.
  std::optional<std::uint64_t> line;
  bool native = false;
  std::optional<std::uint64_t> retained_bytes = {};  ///< What only its local variables hold.
  std::string signature = {};  ///< Of the method, as the JVM writes it. Only heap dumps keep it.
};

struct ThreadLocalRow {
  std::string owner;       ///< The field that has the ThreadLocal.
  std::string class_name;  ///< Of this thread's value.
  std::uint64_t retained_bytes = 0;
};

struct ThreadRow {
  std::string name;
  std::string state;  ///< A name of java.lang.Thread.State.
  bool daemon = false;
  bool failing = false;  ///< It ran out of memory.
  bool cut = false;      ///< It has more frames than are listed.
  std::vector<StackFrame> frames;
  // These two come with `sort=retained`.
  std::optional<std::uint64_t> retained_bytes = {};
  std::vector<ThreadLocalRow> thread_locals = {};
  std::string id = {};  ///< In a dump.
};

/// A variable of a hooked method's frame. Values are never shown.
struct Local {
  std::string kind;  ///< `argument`, `local` or `returned`.
  std::string name;
  std::string class_name;  ///< The object's own class; the declared type for null and for primitives.
  bool is_null = false;
  std::optional<std::uint64_t> retained_bytes;
};

/// The call that a method hook reports on.
struct Call {
  std::string thread;
  std::string method;
  bool threw = false;
  std::vector<Local> locals;
};

struct ArmedRow {
  std::string trigger;
  std::string request;
};

/// How one report went.
struct JournalRow {
  std::string time;
  std::string trigger;
  std::string command;
  bool ok = true;
  std::string result;
};

/// How allocations are being sampled.
struct TrackingState {
  std::uint64_t interval_bytes = 0;  ///< The mean distance between two samples, as asked for.
  std::uint64_t thinning = 1;        ///< Only one in this many is kept, to stay within the limit on memory.
  std::uint64_t samples = 0;         ///< In a report, those whose objects are live.
  std::uint64_t running_ms = 0;
  bool from_launch = false;
};

/// The answer to `status`.
struct AgentState {
  std::vector<ArmedRow> armed;
  std::string socket;  ///< Empty if none is open.
  std::uint64_t cached_reports = 0;
  std::uint64_t cached_bytes = 0;
  std::vector<JournalRow> recent;  ///< Oldest first.
  std::optional<TrackingState> tracking = {};
};

}  // namespace heapcensus
