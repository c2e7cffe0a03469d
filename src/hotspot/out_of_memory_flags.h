#pragma once

#include <jni.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hotspot/memory.h"

namespace heapcensus::hotspot {

/// -XX:+CrashOnOutOfMemoryError and -XX:+ExitOnOutOfMemoryError. HotSpot acts on them before it tells any
/// agent, so an agent that is to report must turn them off, and act in their place.
class OutOfMemoryFlags {
 public:
  enum class Action { kNone, kExit, kCrash };

  /// Changes nothing yet. On another JVM, it finds no flags.
  explicit OutOfMemoryFlags(JavaVM& vm);

  /// What the flags asked for when this was made.
  Action action() const { return action_; }
  /// Whether the JVM can run out of heap without telling any agent.
  bool has_silent_failures() const { return has_silent_failures_; }

  /// Whether a failure that no agent is told of could go unseen. Then the flags are best left on.
  bool could_miss_a_failure() const { return has_silent_failures_ && !latch_; }
  /// Whether the JVM has come to the point where it would have acted on them.
  bool IsDue() const;
  /// Where the JVM writes a heap dump at that point; empty if it does not.
  const std::string& dump_path() const { return dump_path_; }
  /// Whether it runs a command there.
  bool runs_command() const { return runs_command_; }
  /// Whether any flag acts on an OutOfMemoryError.
  bool any() const { return action_ != Action::kNone || !dump_path_.empty() || runs_command_; }

  void TurnOff() const { Set(false); }
  void TurnOn() const { Set(true); }

  static std::string_view FlagOf(Action action);
  /// Says what HotSpot would have said.
  static void Announce(Action action, std::string_view description);

 private:
  void Set(bool on) const;

  Action action_ = Action::kNone;
  std::vector<Address> flags_;  // Those that were on.
  std::optional<Address> latch_;
  bool has_silent_failures_ = false;
  std::string dump_path_;
  bool runs_command_ = false;
};

}  // namespace heapcensus::hotspot
