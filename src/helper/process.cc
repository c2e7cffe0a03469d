#include "helper/process.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>

#include "base/failure.h"
#include "system/proc_file.h"

namespace heapcensus::helper {
namespace {

constexpr std::array kFaults{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS};
constexpr std::array kEndings{SIGALRM, SIGTERM, SIGINT, SIGHUP, SIGPIPE};
// The JVM's process enforces the timeout; the alarm is for when it cannot.
constexpr unsigned kGraceSeconds = 5;

// For the helper's signal handler.
int fault_descriptor = -1;
Process::FaultReporter fault_reporter = nullptr;

int (*set_action)(int, const struct sigaction*, struct sigaction*) = sigaction;

/// With libjsig preloaded, plain `sigaction` would leave the JVM's crash handler in front of ours.
void FindLibcSigaction() {
  void* libc = dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD);
  if (libc == nullptr) return;
  if (void* found = dlsym(libc, "sigaction")) set_action = reinterpret_cast<decltype(set_action)>(found);
  dlclose(libc);
}

/// Exits instead of dying by the signal, so that no core file and no crash reporter gets the heap.
void OnFault(int signal) {
  fault_reporter(fault_descriptor);
  _exit(kFaultExitBase + signal);
}

/// All other signals stay blocked, so none of the JVM's handlers can run.
void TakeOverSignals() {
  sigset_t wanted{};
  sigemptyset(&wanted);
  struct sigaction action {};
  sigfillset(&action.sa_mask);
  const auto take = [&](int signal, void (*handler)(int)) {
    action.sa_handler = handler;
    if (set_action(signal, &action, nullptr) == 0) sigaddset(&wanted, signal);
  };
  for (const int signal : kFaults) take(signal, OnFault);
  for (const int signal : kEndings) take(signal, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &wanted, nullptr);
}

void CloseAllBut(const std::vector<int>& kept) {
  constexpr long kCloseRange = 436;  // From Linux 5.9. The headers of an old libc lack it.
  bool closed = true;
  int first = 0;
  for (const int next : kept) {
    closed = closed && (next == first || syscall(kCloseRange, first, next - 1, 0) == 0);
    first = next + 1;
  }
  if (closed && syscall(kCloseRange, first, ~0U, 0) == 0) return;
  DIR* folder = opendir("/proc/self/fd");
  if (folder == nullptr) _exit(1);
  while (const dirent* entry = readdir(folder)) {
    const auto number =
        static_cast<int>(LeadingNumber(entry->d_name).value_or(static_cast<unsigned>(kept[0])));
    if (number != dirfd(folder) && !std::binary_search(kept.begin(), kept.end(), number)) close(number);
  }
  closedir(folder);
}

/// A sandbox may forbid it; the JVM's process still watches the helper's memory.
void TryToSet(const char* path, std::string_view value) {
  const Descriptor file(open(path, O_WRONLY));
  [[maybe_unused]] const ssize_t written = write(file.get(), value.data(), value.size());
}

void Isolate(pid_t parent, const std::vector<int>& kept, Millis time_left) {
  const rlimit no_core{0, 0};
  if (setrlimit(RLIMIT_CORE, &no_core) != 0) _exit(1);
  TakeOverSignals();
  CloseAllBut(kept);
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent) _exit(1);
  alarm(static_cast<unsigned>(std::max(time_left.count(), 0.0) / 1000) + kGraceSeconds);
  TryToSet("/proc/self/oom_score_adj", "1000");
  TryToSet("/proc/self/coredump_filter", "0");
  TryToSet("/proc/self/comm", "heapcensus");
}

}  // namespace

Process::Process(FaultReporter report_fault, std::vector<int> kept)
    : pipe_(OpenPipe()), report_fault_(report_fault), kept_(std::move(kept)) {
  kept_.push_back(write_end());
  std::sort(kept_.begin(), kept_.end());
  FindLibcSigaction();
}

Process::~Process() { End(); }

bool Process::Fork(Millis time_left) {
  sigset_t all{};
  sigset_t before{};
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t parent = getpid();
  const pid_t pid = fork();
  const int error = errno;
  if (pid == 0) {
    fault_descriptor = write_end();
    fault_reporter = report_fault_;
    Isolate(parent, kept_, time_left);
    return true;
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  pipe_.write_end.Close();
  if (pid < 0) {
    throw Failure(StatusCode::kUnavailable,
                  "fork failed ({}); check the limit on processes and vm.overcommit_memory",
                  ErrnoText(error));
  }
  pid_ = pid;
  return false;
}

std::optional<int> Process::End() {
  const pid_t pid = std::exchange(pid_, 0);
  if (pid <= 0) return std::nullopt;
  int status = 0;
  // Asking first matters where the application reaps children: the pid may be another process's by now.
  pid_t reaped = waitpid(pid, &status, WNOHANG);
  if (reaped == 0) {
    kill(pid, SIGKILL);
    do {
      reaped = waitpid(pid, &status, 0);
    } while (reaped < 0 && errno == EINTR);
  }
  return reaped == pid ? std::optional(status) : std::nullopt;
}

}  // namespace heapcensus::helper
