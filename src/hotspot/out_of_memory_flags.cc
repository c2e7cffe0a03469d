#include "hotspot/out_of_memory_flags.h"

#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <cstdint>

#include "base/failure.h"
#include "heapcensus/output.h"
#include "hotspot/out_of_memory_latch.h"

namespace heapcensus::hotspot {

OutOfMemoryFlags::OutOfMemoryFlags(JavaVM& vm) {
  static_cast<void>(Guarded([&] {
    constexpr int kFirstJdkThatParksInTheHeap = 19;
    const VmStructs structs(vm);
    const char* command = structs.Flag<const char*>("OnOutOfMemoryError").value_or(nullptr);
    has_slow_actions_ = structs.IsOn("HeapDumpOnOutOfMemoryError") || (command != nullptr && *command != 0);
    has_silent_failures_ = structs.Jdk() >= kFirstJdkThatParksInTheHeap;
    // The second is SapMachine's other name for the first.
    for (const std::string_view flag :
         {FlagOf(Action::kExit), std::string_view("ExitVMOnOutOfMemoryError"), FlagOf(Action::kCrash)}) {
      if (!structs.IsOn(flag)) continue;
      flags_.push_back(structs.FlagAddress(flag));
      action_ = flag == FlagOf(Action::kCrash) ? Action::kCrash : Action::kExit;
    }
    if (action_ != Action::kNone) latch_ = FindOutOfMemoryLatch(LibraryImage(vm), structs);
  }));
}

bool OutOfMemoryFlags::IsDue() const {
  return latch_ && *static_cast<const volatile std::int32_t*>(Pointer(*latch_)) != 0;
}

void OutOfMemoryFlags::Set(bool on) const {
  for (const Address flag : flags_) Store(flag, on);
}

std::string_view OutOfMemoryFlags::FlagOf(Action action) {
  return action == Action::kCrash ? "CrashOnOutOfMemoryError" : "ExitOnOutOfMemoryError";
}

void OutOfMemoryFlags::Announce(Action action, std::string_view description) {
  static_cast<void>(Guarded([&] {
    ThrowIfFailed(
        StreamOutput(STDOUT_FILENO, "stdout", std::chrono::seconds(1))
            .Write(fmt::format("{} due to java.lang.OutOfMemoryError: {}\n",
                               action == Action::kCrash ? "Aborting" : "Terminating", description)));
  }));
}

}  // namespace heapcensus::hotspot
