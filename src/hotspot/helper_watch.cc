#include "hotspot/helper_watch.h"

#include <poll.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <ctime>

#include "base/failure.h"
#include "base/text.h"
#include "hotspot/helper_reply.h"
#include "output/diagnostics.h"
#include "system/proc_file.h"

namespace heapcensus::hotspot {
namespace {

constexpr int kTickMillis = 4;
// Measuring the helper's memory walks its page tables, so it may take only this part of the time.
constexpr int kMeasureEvery = 20;

/// A helper that inherited a held lock sleeps for ever. One that is only starved of processor time, or
/// waits for swap, does not count as asleep.
class HangDetector {
 public:
  explicit HangDetector(pid_t pid) : pid_(pid), has_clock_(clock_getcpuclockid(pid, &clock_) == 0) {}

  /// Counting ticks rather than time keeps a frozen container from looking like a hang.
  bool Tick() {
    if (++ticks_ % kTicksInWindow != 0) return false;
    timespec now{};
    if (!has_clock_ || clock_gettime(clock_, &now) != 0) return false;
    const Millis used = std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
    const bool idle = used - std::exchange(used_, used) < Millis(kTicksInWindow * kTickMillis / 50);
    const std::string stat = ReadKernelFile(fmt::format("/proc/{}/stat", pid_));
    const bool wants_to_run =
        stat.find(") R ") != std::string::npos || stat.find(") D ") != std::string::npos;
    idle_windows_ = idle && !wants_to_run ? idle_windows_ + 1 : 0;
    return idle_windows_ >= 4;
  }

 private:
  static constexpr int kTicksInWindow = 100;

  pid_t pid_;
  clockid_t clock_{};
  bool has_clock_;
  std::uint64_t ticks_ = 0;
  Millis used_{};
  int idle_windows_ = 0;
};

std::string HowItEnded(std::optional<int> status) {
  if (status && WIFSIGNALED(*status)) return fmt::format("was killed by signal {}", WTERMSIG(*status));
  if (status && WEXITSTATUS(*status) > kFaultExitBase) {
    return fmt::format("crashed with signal {}; please report this, with the JVM's standard error",
                       WEXITSTATUS(*status) - kFaultExitBase);
  }
  return "ended without an answer";
}

class Watch {
 public:
  Watch(HelperProcess& helper, Budget& budget, std::uint64_t own_bytes)
      : helper_(helper), budget_(budget), own_bytes_(own_bytes), hang_(helper.pid()) {}

  WatchResult Run() {
    result_.outcome.status = Guarded([&] {
      while (!ending_) Step();
      ThrowIfFailed(*ending_);
    });
    helper_.End();
    for (const std::string& line : diagnostics_) Diagnose(line);
    return std::move(result_);
  }

 private:
  void Step() {
    pollfd readable{helper_.read_end(), POLLIN, 0};
    if (poll(&readable, 1, kTickMillis) > 0) {
      Receive();
    } else if (hang_.Tick()) {
      result_.hung = true;
      throw Failure(StatusCode::kInternal, "the helper process hung");
    }
    if (ending_) return;
    budget_.CheckTime();
    budget_.CheckHeadroom();
    if (Clock::now() < next_measure_) return;
    const Clock::time_point start = Clock::now();
    if (const auto used = ExclusiveBytes(helper_.pid())) budget_.CheckMemory(*used + own_bytes_);
    next_measure_ =
        start + std::min<Clock::duration>((Clock::now() - start) * kMeasureEvery, std::chrono::seconds(1));
  }

  void Receive() {
    std::array<char, 16384> buffer{};
    const ssize_t length = read(helper_.read_end(), buffer.data(), buffer.size());
    if (length < 0 && errno == EINTR) return;
    if (length <= 0) throw Failure(StatusCode::kInternal, "the helper process {}", HowItEnded(helper_.End()));
    for (const char c : std::string_view(buffer.data(), static_cast<std::size_t>(length))) {
      if (c == '\n') {
        Take(std::exchange(line_, ""));
      } else {
        line_ += c;
      }
    }
  }

  void Take(const std::string& line) {
    if (!line.starts_with('{')) {
      if (!line.empty()) diagnostics_.push_back(line);
      return;
    }
    std::optional<Reply> reply = DecodeReply(line);
    if (!reply) return;  // Cut short by a fault, which the end of the pipe will tell.
    if (reply->peak_bytes > 0) budget_.NoteMemory(reply->peak_bytes + own_bytes_ + line.size());
    if (reply->findings) result_.outcome.findings = std::move(reply->findings);
    if (reply->ending) ending_ = std::move(reply->ending);
  }

  HelperProcess& helper_;
  Budget& budget_;
  std::uint64_t own_bytes_;
  HangDetector hang_;
  Clock::time_point next_measure_ = Clock::now() + std::chrono::milliseconds(10);
  std::string line_;
  std::vector<std::string> diagnostics_;
  std::optional<Status> ending_;
  WatchResult result_;
};

}  // namespace

WatchResult WatchHelper(HelperProcess& helper, Budget& budget, std::uint64_t own_bytes) {
  return Watch(helper, budget, own_bytes).Run();
}

}  // namespace heapcensus::hotspot
