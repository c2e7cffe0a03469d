#include "hotspot/out_of_memory_flags.h"

#include <unistd.h>

#include <csignal>

#include "base/failure.h"
#include "heapcensus/output.h"
#include "hotspot/vm_structs.h"

namespace heapcensus::hotspot {

OutOfMemoryFlags::OutOfMemoryFlags(JavaVM& vm) {
  static_cast<void>(Guarded([&] {
    const VmStructs structs(vm);
    const auto take = [&](Action action) {
      const Address flag = structs.IsOn(FlagOf(action)) ? structs.FlagAddress(FlagOf(action)) : 0;
      if (flag != 0) Store(flag, false);
      return flag;
    };
    crash_ = take(Action::kCrash);
    exit_ = take(Action::kExit);
  }));
}

void OutOfMemoryFlags::GiveBack() const {
  for (const Address flag : {crash_, exit_}) {
    if (flag != 0) Store(flag, true);
  }
}

std::string_view OutOfMemoryFlags::FlagOf(Action action) {
  return action == Action::kCrash ? "CrashOnOutOfMemoryError" : "ExitOnOutOfMemoryError";
}

void OutOfMemoryFlags::Perform(Action action, std::string_view description) {
  constexpr int kExitStatus = 3;
  static_cast<void>(Guarded([&] {
    ThrowIfFailed(
        StreamOutput(STDOUT_FILENO, "stdout", std::chrono::seconds(1))
            .Write(fmt::format("{} due to java.lang.OutOfMemoryError: {}\n",
                               action == Action::kCrash ? "Aborting" : "Terminating", description)));
  }));
  if (action != Action::kCrash) _exit(kExitStatus);
  // HotSpot exports no way to its crash handler but a signal. That writes the log, runs OnError and aborts.
  static_cast<void>(raise(SIGILL));
  abort();
}

}  // namespace heapcensus::hotspot
