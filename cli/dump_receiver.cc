#include "cli/dump_receiver.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstddef>

#include "base/text.h"
#include "hprof/dump_sink.h"
#include "request/grammar.h"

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
  // Where the kernel declines the size, the dump only takes longer.
  fcntl(pipe_.write_end.get(), F_SETPIPE_SZ, kPipeBytes);
  fcntl(pipe_.write_end.get(), F_SETFL, O_NONBLOCK);
}

void DumpReceiver::Receive(Waiting& waiting) {
  hprof::DumpSink sink(file_ ? file_->descriptor() : STDOUT_FILENO, path_, IsGzipName(path_), kNoTimeLimit,
                       [&] { waiting.Tick(-1); });
  std::string buffer(kPipeBytes, 0);
  for (ssize_t length = 1; length != 0;) {
    if (!waiting.Tick(pipe_.read_end.get())) continue;
    length = read(pipe_.read_end.get(), buffer.data(), buffer.size());
    if (length > 0) sink.Write({buffer.data(), static_cast<std::size_t>(length)});
  }
  sink.Finish();
}

void DumpReceiver::Finish() {
  if (file_) file_->PutInPlace();
}

}  // namespace heapcensus::cli
