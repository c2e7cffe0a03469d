#pragma once

#include <jni.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "hotspot/memory.h"

namespace heapcensus::hotspot {

/// The JVM's library as it lies in memory. It needs no symbol table.
class LibraryImage {
 public:
  /// Throws a Failure if the library cannot be found.
  explicit LibraryImage(JavaVM& vm);

  /// Its static variables.
  Range data() const { return data_; }
  Range code() const { return code_; }
  const std::string& path() const { return path_; }
  std::uint64_t code_offset_in_file() const { return code_offset_in_file_; }

  /// Visits each slot in which the library keeps the address of another library's function.
  void ForEachImport(const std::function<void(std::string_view name, Address slot)>& visit) const;

 private:
  std::string path_;
  Address base_ = 0;
  Address dynamic_ = 0;
  Range data_;
  Range code_;
  std::uint64_t code_offset_in_file_ = 0;
};

}  // namespace heapcensus::hotspot
