#include "cli/waiting.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <csignal>
#include <cstdio>

#include "base/text.h"
#include "cli/errors.h"

namespace heapcensus::cli {
namespace {

constexpr std::array kEndings{SIGINT, SIGTERM, SIGHUP};
constexpr std::size_t kLongestAnswer = 1 << 30;

volatile std::sig_atomic_t interrupted = 0;

/// A signal that the shell has us ignore stays ignored.
void Handle(void (*handler)(int)) {
  for (const int signal : kEndings) {
    if (std::signal(signal, handler) == SIG_IGN) static_cast<void>(std::signal(signal, SIG_IGN));
  }
}

}  // namespace

Waiting::Waiting(std::string what) : what_(std::move(what)) {
  Handle([](int /*signal*/) { interrupted = 1; });
}

Waiting::~Waiting() {
  Handle(SIG_DFL);
  if (shown_) static_cast<void>(std::fputs("\r\x1b[K", stderr));
}

bool Waiting::Tick(int descriptor) {
  pollfd readable{descriptor, POLLIN, 0};
  const bool ready = interrupted == 0 && poll(&readable, 1, descriptor < 0 ? 10 : 100) > 0;
  if (interrupted != 0) throw Failure(kInterrupted, "interrupted");
  const char* terminal = std::getenv("TERM");
  if (!ready && Since(start_) > Millis(200) && isatty(STDERR_FILENO) == 1 &&
      (terminal == nullptr || std::string_view(terminal) != "dumb")) {
    fmt::print(stderr, "\r{}... {:.1f} s (Ctrl-C cancels)\x1b[K", Printable(what_),
               Since(start_).count() / 1000);
    shown_ = true;
  }
  return ready;
}

std::optional<std::string> Waiting::ReadToEnd(const Descriptor& socket, Millis limit) {
  std::string text;
  std::array<char, 65536> buffer{};
  for (const Clock::time_point start = Clock::now(); Since(start) < limit;) {
    if (!Tick(socket.get())) continue;
    const ssize_t length = recv(socket.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (length == 0 || (length < 0 && errno != EAGAIN && errno != EINTR)) return text;
    if (length > 0) text.append(buffer.data(), static_cast<std::size_t>(length));
    if (text.size() > kLongestAnswer)
      throw Failure(StatusCode::kOverBudget, "the answer is over 1 GiB long; lower --top");
  }
  return std::nullopt;
}

bool Waiting::Send(const Descriptor& socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t length = send(socket.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (length < 0 && errno != EAGAIN && errno != EINTR) return false;
    if (length < 0) Tick(-1);
    if (length > 0) bytes.remove_prefix(static_cast<std::size_t>(length));
  }
  return true;
}

}  // namespace heapcensus::cli
