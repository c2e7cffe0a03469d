#pragma once

#include <optional>
#include <string>
#include <utility>

#include "cli/waiting.h"
#include "heapcensus/request.h"
#include "output/spare_file.h"
#include "system/pipe.h"

namespace heapcensus::cli {

/// Takes a dump from the helper through a pipe, and writes it where the request says, as a path of ours. So
/// the JVM needs no disk. Its calls throw a Failure.
class DumpReceiver {
 public:
  /// `path` is the request's file, with its fields filled in.
  DumpReceiver(const Request& request, std::string path);

  /// Into a file without a name, in TMPDIR, for TakeScratchFile.
  DumpReceiver();

  /// The end to pass to the agent.
  Descriptor TakeWriteEnd() { return std::move(pipe_.write_end); }
  /// Until the agent and its helper have closed that end.
  void Receive(Waiting& waiting);
  /// Once the agent has said that the dump is whole.
  void Finish();
  Descriptor TakeScratchFile() { return std::move(scratch_); }

 private:
  void PreparePipe() const;

  std::string path_;
  Descriptor scratch_;
  std::optional<SpareFile> file_;
  Pipe pipe_ = OpenPipe();
};

}  // namespace heapcensus::cli
