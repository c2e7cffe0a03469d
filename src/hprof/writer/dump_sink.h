#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <future>
#include <string>
#include <string_view>

#include "base/clock.h"

namespace heapcensus::hprof {

/// Writes a dump's bytes to a file or a pipe. A file's pages are written out and dropped as it grows, since
/// dirty page cache counts against a container's limit. It makes its process ignore SIGPIPE and SIGXFSZ, so
/// it is for the helper and the command line only.
class DumpSink {
 public:
  /// With `compressors`, it writes gzip on that many threads; one needs no further thread.
  /// `name` is for messages. `on_wait` is called now and then while a pipe is full, and may throw.
  DumpSink(int descriptor, std::string name, unsigned compressors, Millis patience,
           std::function<void()> on_wait);
  DumpSink(DumpSink&&) = delete;

  // These throw a Failure.
  void Write(std::string_view bytes);
  void Finish();

  std::uint64_t written_bytes() const { return written_; }

 private:
  void CompressBlock(std::size_t may_wait);
  void Put(std::string_view bytes);
  void DropPages(std::uint64_t end);
  [[noreturn]] void Fail(int error) const;

  int descriptor_;
  std::string name_;
  Millis patience_;
  std::function<void()> on_wait_;
  unsigned compressors_;
  std::string block_;
  std::uint64_t blocks_ = 0;
  std::deque<std::future<std::string>> packing_;
  bool is_file_ = false;
  std::uint64_t written_ = 0;
  std::uint64_t flushing_ = 0;  // The kernel has been told to write this much,
  std::uint64_t dropped_ = 0;   // and this much has left the page cache.
};

}  // namespace heapcensus::hprof
