#pragma once

#include <deque>
#include <optional>
#include <string>

namespace heapcensus {

/// Cuts what a client sends into lines, and keeps no more of an unfinished one than the limit.
class LineReader {
 public:
  struct Line {
    std::string text;  ///< Without its line end.
    bool too_long = false;
  };

  explicit LineReader(std::size_t max_bytes) : max_bytes_(max_bytes) {}

  /// A line that is too long comes out as soon as that is known, and its rest is passed over.
  void Feed(std::string_view bytes) {
    for (const char c : bytes) {
      if (c == '\n') {
        End();
      } else if (!skipping_ && partial_.size() >= max_bytes_ + (c == '\r' ? 1 : 0)) {
        lines_.push_back({"", true});
        partial_.clear();
        skipping_ = true;
      } else if (!skipping_) {
        partial_ += c;
      }
    }
  }

  /// Ends the line so far. Empty lines are dropped.
  void End() {
    if (partial_.ends_with('\r')) partial_.pop_back();
    if (!partial_.empty()) lines_.push_back({std::move(partial_), false});
    partial_.clear();
    skipping_ = false;
  }

  std::optional<Line> Next() {
    if (lines_.empty()) return std::nullopt;
    Line line = std::move(lines_.front());
    lines_.pop_front();
    return line;
  }

 private:
  std::size_t max_bytes_;
  std::string partial_;
  bool skipping_ = false;
  std::deque<Line> lines_;
};

}  // namespace heapcensus
