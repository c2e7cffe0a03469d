#include "helper/watch.h"

#include <poll.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <deque>
#include <map>

#include "base/address.h"
#include "base/failure.h"
#include "base/line_reader.h"
#include "base/text.h"
#include "helper/messages.h"
#include "helper/vital_signs.h"
#include "output/diagnostics.h"
#include "system/proc_file.h"

namespace heapcensus::helper {
namespace {

constexpr std::size_t kMostDiagnostics = 200;

[[noreturn]] void ThrowForEarlyEnd(std::optional<int> status) {
  constexpr StatusCode kFault = StatusCode::kInternal;
  if (status && WIFSIGNALED(*status) && WTERMSIG(*status) == SIGKILL) {
    throw Failure(StatusCode::kOverBudget,
                  "the helper process was killed by signal 9, most likely for lack of memory; raise the "
                  "container's memory limit");
  }
  if (status && WIFSIGNALED(*status)) {
    throw Failure(kFault, "the helper process was killed by signal {}", WTERMSIG(*status));
  }
  if (status && WEXITSTATUS(*status) > kFaultExitBase) {
    throw Failure(
        kFault,
        "the helper process crashed with signal {}; please report this, with the JVM's standard error",
        WEXITSTATUS(*status) - kFaultExitBase);
  }
  throw Failure(kFault, "the helper process ended without an answer");
}

class Watcher {
 public:
  Watcher(Process& helper, Budget& budget)
      : helper_(helper), budget_(budget), hang_(helper.pid()), memory_(helper.pid(), budget) {}

  Outcome Run() {
    outcome_.attempt.status = Guarded([&] {
      while (!ending_) Step();
      ThrowIfFailed(*ending_);
    });
    helper_.End();
    for (const std::string& line : diagnostics_) Diagnose(line);
    // A fault may have cut the last message short; the status then tells of the fault.
    const Status decoded = Guarded([&] { Decode(); });
    if (outcome_.attempt.status.ok()) outcome_.attempt.status = decoded;
    return std::move(outcome_);
  }

 private:
  void Step() {
    pollfd readable{helper_.read_end(), POLLIN, 0};
    if (poll(&readable, 1, kTickMillis) > 0) {
      Receive();
    } else if (hang_.Tick()) {
      GiveUpAsStuck(0);
    }
    if (ending_) return;
    budget_.CheckTime();
    CheckHeadroom();
    budget_.CheckMemory(memory_.bytes() + 2 * KeptBytes());
  }

  /// The application goes on copying pages until a killed helper has given them up. So what has gone in the
  /// last moments is expected to go once more.
  void CheckHeadroom() {
    constexpr Millis kTimeToEnd{50};
    while (!headrooms_.empty() && Since(headrooms_.front().first) > kTimeToEnd && headrooms_.size() > 2)
      headrooms_.pop_front();
    const std::uint64_t fall =
        headrooms_.empty() ? 0 : Minus(headrooms_.front().second, headrooms_.back().second);
    if (const std::optional<std::uint64_t> now = budget_.CheckHeadroom(fall))
      headrooms_.emplace_back(Clock::now(), *now);
  }

  [[noreturn]] void GiveUpAsStuck(std::uintptr_t lock) {
    outcome_.stuck_on = lock;
    throw Failure(StatusCode::kInternal, "the helper process hung");
  }

  void Receive() {
    std::array<char, 65536> buffer{};
    const ssize_t length = read(helper_.read_end(), buffer.data(), buffer.size());
    if (length < 0 && errno == EINTR) return;
    if (length <= 0) ThrowForEarlyEnd(helper_.End());
    lines_.Feed({buffer.data(), static_cast<std::size_t>(length)});
    while (std::optional<LineReader::Line> line = lines_.Next()) Take(std::move(*line));
  }

  void Take(LineReader::Line line) {
    if (line.too_long) RefuseAnswer();
    const std::optional<Message> message = ParseMessage(line.text);
    if (!message) {
      if (diagnostics_.size() < kMostDiagnostics) diagnostics_.push_back(std::move(line.text));
    } else if (message->kind == MessageKind::kPeak) {
      budget_.NoteMemory(LeadingNumber(message->body).value_or(0) + KeptBytes());
    } else if (message->kind == MessageKind::kStuck) {
      GiveUpAsStuck(LeadingNumber(message->body).value_or(0));
    } else if (message->kind == MessageKind::kEnd) {
      ending_ = DecodeEnd(message->body);
    } else {
      std::string& kept = kept_[message->kind];
      if (KeptBytes() - kept.size() + line.text.size() > most_kept_bytes_) RefuseAnswer();
      kept = std::move(line.text);
    }
  }

  [[noreturn]] void RefuseAnswer() const {
    throw Failure(StatusCode::kOverBudget, "the answer is too long to format, {}, or lower top",
                  budget_.LightLimitText());
  }

  std::uint64_t KeptBytes() const {
    std::uint64_t bytes = 0;
    for (const auto& [kind, line] : kept_) bytes += line.size();
    return bytes;
  }

  void Decode() {
    budget_.NoteMemory(KeptBytes() * kAnswerBytesPerJsonByte);
    const auto body = [&](MessageKind kind) { return std::string_view(kept_.at(kind)).substr(2); };
    if (kept_.contains(MessageKind::kThreads)) outcome_.threads = DecodeThreads(body(MessageKind::kThreads));
    if (kept_.contains(MessageKind::kAccount)) outcome_.account = DecodeAccount(body(MessageKind::kAccount));
    if (!kept_.contains(MessageKind::kFindings)) return;
    Findings& findings = outcome_.attempt.findings.emplace(DecodeFindings(body(MessageKind::kFindings)));
    if (kept_.contains(MessageKind::kRows)) findings.all_rows = DecodeRows(body(MessageKind::kRows));
  }

  Process& helper_;
  Budget& budget_;
  std::deque<std::pair<Clock::time_point, std::uint64_t>> headrooms_;
  HangDetector hang_;
  MemorySampler memory_;
  const std::uint64_t most_kept_bytes_ = budget_.answer_room_bytes() / kAnswerBytesPerJsonByte;
  LineReader lines_{most_kept_bytes_};
  std::map<MessageKind, std::string> kept_;
  std::vector<std::string> diagnostics_;
  std::optional<Status> ending_;
  Outcome outcome_;
};

}  // namespace

Outcome Watch(Process& helper, Budget& budget) { return Watcher(helper, budget).Run(); }

}  // namespace heapcensus::helper
