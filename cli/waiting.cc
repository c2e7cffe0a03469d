#include "cli/waiting.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <csignal>
#include <cstdio>

#include "base/text.h"
#include "cli/jvm_process.h"
#include "control/unix_socket.h"

namespace heapcensus::cli {
namespace {

constexpr std::array kEndings{SIGINT, SIGTERM, SIGHUP};
constexpr std::size_t kLongestAnswer = 1 << 30;

// For attaching, and for the agent's last step, which may start when the timeout runs out.
constexpr Millis kGrace{5000};

volatile std::sig_atomic_t interrupted = 0;

/// A signal that the shell has us ignore stays ignored.
void Handle(void (*handler)(int)) {
  for (const int signal : kEndings) {
    if (std::signal(signal, handler) == SIG_IGN) static_cast<void>(std::signal(signal, SIG_IGN));
  }
}

}  // namespace

Waiting::Waiting(std::string what, const JvmProcess* jvm, Millis timeout)
    : what_(std::move(what)), jvm_(jvm), timeout_(timeout) {
  Handle([](int /*signal*/) { interrupted = 1; });
}

Waiting::~Waiting() { Handle(SIG_DFL); }

bool Waiting::Tick(int descriptor) {
  pollfd readable{descriptor, POLLIN, 0};
  const bool ready = interrupted == 0 && poll(&readable, 1, descriptor < 0 ? 10 : 100) > 0;
  if (interrupted != 0) throw Failure(kInterrupted, "interrupted");
  if (!ready && jvm_ != nullptr && jvm_->HasEnded()) ThrowIfJvmCannotAnswer();
  if (!ready && Since(start_) > timeout_ * 1.1 + kGrace) GiveUp();
  line_.Show(what_);
  return ready;
}

void Waiting::ThrowIfJvmCannotAnswer() const {
  if (jvm_ == nullptr) return;
  if (jvm_->HasEnded()) {
    throw Failure(kUnreachable,
                  "JVM {} has ended before it answered; its output, or the kernel's log, may say why",
                  jvm_->pid);
  }
  if (jvm_->IsOutOfDescriptors()) {
    throw Failure(kUnreachable,
                  "JVM {0} has no free file descriptor, so it can take no connection; raise its limit with "
                  "prlimit --pid {0} --nofile=N, and try again",
                  jvm_->pid);
  }
}

void Waiting::ExplainHangUp() {
  for (const Clock::time_point start = Clock::now(); jvm_ != nullptr && Since(start) < Millis(300);) Tick(-1);
  ThrowIfJvmCannotAnswer();
}

void Waiting::GiveUp() const {
  ThrowIfJvmCannotAnswer();
  throw Failure(kUnreachable, "the JVM gave no answer within the timeout of {}; {}", ReadableTime(timeout_),
                jvm_ != nullptr && jvm_->has_debugger
                    ? "a debugger may have suspended its threads, so resume them"
                    : "it may be frozen, or busy with another request, so try again or raise --timeout");
}

std::string Waiting::ReadToEnd(const Descriptor& socket) {
  std::string text;
  std::array<char, 65536> buffer{};
  while (true) {
    if (!Tick(socket.get())) continue;
    const ssize_t length = recv(socket.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (length == 0 || (length < 0 && errno != EAGAIN && errno != EINTR)) return text;
    if (length > 0) text.append(buffer.data(), static_cast<std::size_t>(length));
    if (text.size() > kLongestAnswer)
      throw Failure(StatusCode::kOverBudget, "the answer is over 1 GiB long; lower --top");
  }
}

bool Waiting::Send(const Descriptor& socket, std::string_view bytes, Descriptor passed) {
  while (!bytes.empty()) {
    const ssize_t length = SendWithDescriptor(socket, bytes, passed);
    if (length > 0) passed.Close();
    if (length < 0 && errno != EAGAIN && errno != EINTR) return false;
    if (length < 0) Tick(-1);
    if (length > 0) bytes.remove_prefix(static_cast<std::size_t>(length));
  }
  return true;
}

}  // namespace heapcensus::cli
