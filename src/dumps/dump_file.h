#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/descriptor.h"

namespace heapcensus::dumps {

/// Told what is being done, and which part of it is over, from 0 to 1. It may throw.
using Progress = std::function<void(std::string_view activity, double part)>;

/// Whether a file starts as a heap dump does, plain or gzipped. It reads only a regular file.
bool IsDump(const std::string& path);

/// A dump's bytes, mapped into memory. One that is gzipped, or comes from a pipe, is first unpacked into a
/// file without a name, in TMPDIR.
class DumpFile {
 public:
  /// `-` is standard input. Throws a Failure.
  DumpFile(const std::string& path, const Progress& progress);
  DumpFile(DumpFile&&) = delete;
  ~DumpFile();

  std::string_view bytes() const { return bytes_; }

 private:
  std::string_view bytes_;
};

}  // namespace heapcensus::dumps
