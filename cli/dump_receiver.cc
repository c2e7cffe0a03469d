#include "cli/dump_receiver.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstddef>

#include "base/text.h"
#include "hprof/writer/dump_sink.h"
#include "request/grammar.h"
#include "system/container.h"
#include "system/scratch_file.h"

namespace heapcensus::cli {
namespace {

constexpr int kPipeBytes = 1 << 20;

}  // namespace

DumpReceiver::DumpReceiver(const Request& request, std::string path) : path_(std::move(path)) {
  struct stat output {};
  if (!NamesStream(request)) {
    file_.emplace(path_, request.mode.value_or(0600), false);
  } else if (isatty(STDOUT_FILENO) == 1 || Lowercase(request.file) == "stderr") {
    throw Failure(StatusCode::kBadRequest,
                  "a dump is no text; name its file, as in -f heap.hprof.gz, or send -f - to a pipe");
  } else if (fstat(STDOUT_FILENO, &output) == 0 && S_ISFIFO(output.st_mode)) {
    file_.emplace("/proc/self/fd/1", 0600, false);  // Opened again, so that it need not block.
  }
  PreparePipe();
}

DumpReceiver::DumpReceiver() : path_(TemporaryFolder()), scratch_(OpenScratchFile(path_)) {
  if (!scratch_.valid())
    throw Failure(StatusCode::kIoError,
                  "cannot take a dump to {}: {}; set TMPDIR to a folder with room for it", path_,
                  ErrnoText(errno));
  PreparePipe();
}

void DumpReceiver::PreparePipe() const {
  // Where the kernel declines the size, the dump only takes longer.
  fcntl(pipe_.write_end.get(), F_SETPIPE_SZ, kPipeBytes);
  fcntl(pipe_.write_end.get(), F_SETFL, O_NONBLOCK);
}

void DumpReceiver::Receive(Waiting& waiting) {
  // Each thread takes 2.5 MiB, which a nearly full pod should not be asked for.
  constexpr std::uint64_t kHeadroomForAThread = 32 << 20;
  const Container container;
  const auto threads = static_cast<unsigned>(
      std::clamp<std::uint64_t>(container.HeadroomBytes().value_or(0) / kHeadroomForAThread, 1,
                                std::min(2 * container.ThreadsFor(0.45) - 1, 8U)));
  hprof::DumpSink sink(file_              ? file_->descriptor()
                       : scratch_.valid() ? scratch_.get()
                                          : STDOUT_FILENO,
                       path_, IsGzipName(path_) && !scratch_.valid() ? threads : 0, kNoTimeLimit,
                       [&] { waiting.Tick(-1); });
  std::string buffer(kPipeBytes, 0);
  for (ssize_t length = 1; length != 0;) {
    if (!waiting.Tick(pipe_.read_end.get())) continue;
    length = read(pipe_.read_end.get(), buffer.data(), buffer.size());
    if (scratch_.valid() && !LeavesRoomOnDisk(scratch_, buffer.size()))
      throw Failure(StatusCode::kIoError,
                    "the dump would fill {}; set TMPDIR to a folder on a disk with room for it", path_);
    if (length > 0) sink.Write({buffer.data(), static_cast<std::size_t>(length)});
  }
  sink.Finish();
}

void DumpReceiver::Finish() {
  if (file_) file_->PutInPlace();
}

}  // namespace heapcensus::cli
