#include "hotspot/out_of_memory_flags.h"

#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <filesystem>

#include "base/failure.h"
#include "base/text.h"
#include "heapcensus/output.h"
#include "hotspot/out_of_memory_latch.h"

namespace heapcensus::hotspot {

namespace {

std::string DumpPath(const VmStructs& vm) {
  constexpr int kFirstJdkThatExpandsThePid = 25;
  const char* given = vm.Flag<const char*>("HeapDumpPath").value_or(nullptr);
  std::string path = given == nullptr || *given == 0 ? "." : given;
  if (vm.Jdk() >= kFirstJdkThatExpandsThePid) ReplaceAll(path, "%p", std::to_string(getpid()));
  std::error_code absent;
  if (!std::filesystem::is_directory(path, absent)) return path;
  return fmt::format("{}/java_pid{}.hprof{}", path, getpid(),
                     vm.Flag<int>("HeapDumpGzipLevel").value_or(0) > 0 ? ".gz" : "");
}

}  // namespace

OutOfMemoryFlags::OutOfMemoryFlags(JavaVM& vm) {
  static_cast<void>(Guarded([&] {
    constexpr int kFirstJdkThatParksInTheHeap = 19;
    const VmStructs structs(vm);
    const char* command = structs.Flag<const char*>("OnOutOfMemoryError").value_or(nullptr);
    runs_command_ = command != nullptr && *command != 0;
    if (structs.IsOn("HeapDumpOnOutOfMemoryError")) dump_path_ = DumpPath(structs);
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
