#pragma once

#include <jni.h>

#include <string_view>

#include "hotspot/memory.h"

namespace heapcensus::hotspot {

/// -XX:+CrashOnOutOfMemoryError and -XX:+ExitOnOutOfMemoryError. HotSpot acts on them before it tells any
/// agent, so an agent that is to report must turn them off, and act in their place.
class OutOfMemoryFlags {
 public:
  enum class Action { kNone, kExit, kCrash };

  /// Turns off those that are on. On another JVM, it finds none.
  explicit OutOfMemoryFlags(JavaVM& vm);

  void GiveBack() const;

  Action action() const { return crash_ != 0 ? Action::kCrash : exit_ != 0 ? Action::kExit : Action::kNone; }

  static std::string_view FlagOf(Action action);
  /// Ends the process as HotSpot would have, with its words. Call it on the failing thread, whose stack the
  /// crash log then shows.
  [[noreturn]] static void Perform(Action action, std::string_view description);

 private:
  Address crash_ = 0;
  Address exit_ = 0;
};

}  // namespace heapcensus::hotspot
