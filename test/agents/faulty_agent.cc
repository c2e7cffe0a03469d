// The agent, plus the fault that the environment variable HEAPCENSUS_FAULT names.

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <string_view>

#include "engines/snapshot/job.h"

namespace heapcensus::snapshot {
namespace {

/// The kernel then answers this thread's forks as it does at the limit on processes.
void ForbidFork() {
  std::array<sock_filter, 4> program{
      {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clone, 0, 1),
       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EAGAIN), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog filter{program.size(), program.data()};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0)
    abort();
}

[[noreturn]] void Spin() {
  mkdir("spinning", 0700);  // Tells the test.
  while (true) getppid();
}

/// Grows by up to 1 GiB, about as fast as a busy JVM copies pages.
[[noreturn]] void Balloon() {
  for (int mib = 0; mib < 1024; ++mib) {
    if (mmap(nullptr, 1 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) ==
        MAP_FAILED)
      abort();
    usleep(1000);
  }
  Spin();
}

void Inject(Stage stage, hotspot::Layout& layout) {
  static int forks = 0;
  const char* variable = std::getenv("HEAPCENSUS_FAULT");
  const std::string_view fault = variable == nullptr ? "" : variable;
  switch (stage) {
    case Stage::kBeforeFork:
      ++forks;
      if (fault == "fork") ForbidFork();
      return;
    case Stage::kForked:
      if (fault == "hang" || (fault == "hang-once" && forks == 1)) pause();
      if (fault == "wrong-sizes") layout.objects.mirror_words = layout.objects.mirror_static_references;
      if (fault == "wrong-maps") layout.metadata.itable_words = layout.metadata.vtable_words;
      if (fault == "wrong-heap") layout.objects.heap.end = layout.objects.heap.begin + 8;
      return;
    case Stage::kRootsKnown:
      if (fault == "kill") kill(getpid(), SIGKILL);
      if (fault == "spin-early") Spin();
      return;
    case Stage::kCounted:
      if (fault == "crash") munmap(Pointer(layout.objects.heap.begin), layout.objects.heap.bytes());
      if (fault == "spin") Spin();
      if (fault == "balloon") Balloon();
  }
}

[[gnu::constructor]] void Install() { fault_hook = Inject; }

}  // namespace
}  // namespace heapcensus::snapshot
