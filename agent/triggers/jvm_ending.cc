#include "agent/triggers/jvm_ending.h"

#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "agent/core/diagnosed.h"

namespace heapcensus::agent {
namespace {

constexpr int kOutOfMemoryStatus = 3;

// The JVM gives its own crash report two minutes.
constexpr std::chrono::seconds kTimeToCrash{150};

[[noreturn]] void DieBy(int signal) {
  sigset_t only{};
  sigemptyset(&only);
  sigaddset(&only, signal);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  static_cast<void>(std::signal(SIGABRT, SIG_DFL));
  static_cast<void>(raise(signal));
  _exit(128 + signal);  // A container's first process cannot signal itself.
}

}  // namespace

void JvmEnding::Perform() const noexcept {
  using Flags = hotspot::OutOfMemoryFlags;
  if (flag == Flags::Action::kNone) {
    Diagnosed([] { Diagnose("ending the JVM after the out-of-memory report, as then= asks"); });
    if (then == Then::kExit) _exit(kOutOfMemoryStatus);
    DieBy(then == Then::kKill ? SIGKILL : SIGABRT);
  }
  Diagnosed([&] { Diagnose(fmt::format("ending the JVM, as -XX:+{} asks", Flags::FlagOf(flag))); });
  Flags::Announce(flag, description);
  if (flag == Flags::Action::kExit) _exit(kOutOfMemoryStatus);
  // The JVM's handler takes this for a crash, and writes its hs_err file.
  if (pthread_kill(thread, SIGILL) == 0) std::this_thread::sleep_for(kTimeToCrash);
  DieBy(SIGABRT);
}

}  // namespace heapcensus::agent
