#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string_view>

#include "base/clock.h"
#include "base/text.h"

namespace heapcensus::cli {

/// Tells a terminal on standard error what is going on, once that has taken a moment.
class StatusLine {
 public:
  StatusLine() = default;
  StatusLine(StatusLine&&) = delete;
  ~StatusLine() {
    if (shown_) static_cast<void>(std::fputs("\r\x1b[K", stderr));
  }

  void Show(std::string_view what) {
    const char* terminal = std::getenv("TERM");
    if (Since(shown_.value_or(start_)) < Millis(shown_ ? 100 : 200) || isatty(STDERR_FILENO) != 1 ||
        (terminal != nullptr && std::string_view(terminal) == "dumb"))
      return;
    fmt::print(stderr, "\r{}... {:.1f} s (Ctrl-C cancels)\x1b[K", Printable(what),
               Since(start_).count() / 1000);
    shown_ = Clock::now();
  }

 private:
  Clock::time_point start_ = Clock::now();
  std::optional<Clock::time_point> shown_;
};

}  // namespace heapcensus::cli
