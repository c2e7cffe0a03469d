#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>

#include "heapcensus/status.h"

namespace heapcensus {

/// Receives one report. Called from one thread, while the application runs.
class Output {
 public:
  virtual ~Output() = default;

  /// `bytes` is borrowed for this call. After a failure, no calls follow.
  virtual Status Write(std::string_view bytes) = 0;

  /// Completes the report. Until this succeeds, treat it as partial.
  virtual Status Finish() = 0;
};

/// Collects the report in memory.
class MemoryOutput final : public Output {
 public:
  Status Write(std::string_view bytes) override {
    text_.append(bytes);
    return Status::Ok();
  }
  Status Finish() override { return Status::Ok(); }

  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

/// Writes to a descriptor that the caller keeps open: a terminal, a pipe, a socket or a file.
/// Never raises SIGPIPE, and fails once the reader has taken nothing for `patience`.
class StreamOutput final : public Output {
 public:
  /// `name` stands for the descriptor in error messages.
  StreamOutput(int descriptor, std::string name,
               std::chrono::milliseconds patience = std::chrono::seconds(10));

  Status Write(std::string_view bytes) override;
  Status Finish() override { return Status::Ok(); }

  std::size_t written_bytes() const { return written_bytes_; }

 private:
  int descriptor_;
  std::string name_;
  std::chrono::milliseconds patience_;
  std::size_t written_bytes_ = 0;
};

/// Opens `path` for appending, and creates it with permissions `mode` if it is absent.
/// Refuses links in a world-writable folder. Destroying the output before `Finish` succeeds
/// leaves the file as it was found.
Result<std::unique_ptr<Output>> OpenFileOutput(const std::string& path, unsigned mode = 0600);

/// Like OpenFileOutput, but `Finish` puts the report in the file's place in one step, so that a reader sees
/// the old report or the new one. A pipe or a device is written to instead.
Result<std::unique_ptr<Output>> OpenReplacingOutput(const std::string& path, unsigned mode = 0600);

}  // namespace heapcensus
