#pragma once

#include <mutex>
#include <string>

#include "cli/arguments.h"
#include "cli/status_line.h"
#include "driver/driver.h"
#include "hprof/reader/marked_dump.h"

namespace heapcensus::cli {

/// How to read dumps.
struct DumpOptions {
  /// Takes them out of the arguments. Throws a Failure.
  explicit DumpOptions(Arguments& arguments);

  std::string member;
  bool with_unrooted;
  bool keeps_index;
  std::uint64_t index_limit_bytes = hprof::IndexStore::kDefaultLimitBytes;
};

/// Whether an operand starts like a heap dump or an archive, or is named like a dump.
bool LooksLikeDump(const std::string& operand);
/// Whether an operand that could name a JVM means a file.
bool NamesFile(const std::string& operand);

/// A dump that is ready to be read. Every call throws a Failure.
class OpenDump {
 public:
  /// `-` is standard input.
  OpenDump(const std::string& path, const DumpOptions& options);
  /// Of a running JVM, in a file without a name.
  OpenDump(Descriptor taken, const std::string& name, const DumpOptions& options);

  Answer Ask(Task task);
  /// Shows on a terminal what is being done, until ClearProgress.
  hprof::Progress Progress();
  void ClearProgress() { line_.reset(); }

  hprof::Dump dump;

 private:
  void Map(const std::vector<Descriptor>& files, std::string key, const DumpOptions& options);

  std::optional<StatusLine> line_;
  std::mutex line_mutex_;
  std::optional<hprof::DumpFile> file_;
};

/// Throws a Failure unless a dump can answer the request, and its answer would not replace the dump.
void CheckForDump(const Request& request, const std::string& path);

}  // namespace heapcensus::cli
