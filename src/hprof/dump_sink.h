#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/clock.h"

namespace heapcensus::hprof {

/// Writes a dump's bytes to a file or a pipe. A file's pages are written out and dropped as it grows, since
/// dirty page cache counts against a container's limit. It makes its process ignore SIGPIPE and SIGXFSZ, so
/// it is for the helper and the command line only.
class DumpSink {
 public:
  /// `name` is for messages. `on_wait` is called now and then while a pipe is full, and may throw.
  DumpSink(int descriptor, std::string name, bool compresses, Millis patience, std::function<void()> on_wait);
  DumpSink(DumpSink&&) = delete;
  ~DumpSink();

  // These throw a Failure.
  void Write(std::string_view bytes);
  void Finish();

  std::uint64_t written_bytes() const { return written_; }

 private:
  struct Compressor;

  void Compress(std::string_view bytes, bool is_last);
  void Put(std::string_view bytes);
  void DropPages(std::uint64_t end);
  [[noreturn]] void Fail(int error) const;

  int descriptor_;
  std::string name_;
  Millis patience_;
  std::function<void()> on_wait_;
  std::unique_ptr<Compressor> compressor_;
  bool is_file_ = false;
  std::uint64_t written_ = 0;
  std::uint64_t flushing_ = 0;  // The kernel has been told to write this much,
  std::uint64_t dropped_ = 0;   // and this much has left the page cache.
};

}  // namespace heapcensus::hprof
