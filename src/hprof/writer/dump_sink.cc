#include "hprof/writer/dump_sink.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstddef>
#include <stdexcept>
#include <utility>

#include "base/failure.h"
#include "base/text.h"
#include "gzip/gzip.h"

namespace heapcensus::hprof {
namespace {

// As the JVM has it. With the comment that tells this size, MAT can start reading at any block.
constexpr std::size_t kBlockBytes = 1 << 20;
constexpr std::uint64_t kDirtyBytes = 2 << 20;

}  // namespace

DumpSink::DumpSink(int descriptor, std::string name, unsigned compressors, Millis patience,
                   std::function<void()> on_wait)
    : descriptor_(descriptor),
      name_(std::move(name)),
      patience_(patience),
      on_wait_(std::move(on_wait)),
      compressors_(compressors) {
  for (const int signal : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(signal, SIG_IGN));
  struct stat file {};
  is_file_ = fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode);
}

void DumpSink::Write(std::string_view bytes) {
  if (compressors_ == 0) return Put(bytes);
  while (!bytes.empty()) {
    block_.reserve(kBlockBytes);
    const std::string_view part = bytes.substr(0, kBlockBytes - block_.size());
    block_ += part;
    bytes.remove_prefix(part.size());
    if (block_.size() == kBlockBytes) CompressBlock(compressors_ - 1);
  }
}

void DumpSink::Finish() {
  if (compressors_ > 0) CompressBlock(0);
  if (is_file_) DropPages(written_);
}

void DumpSink::CompressBlock(std::size_t may_wait) {
  const std::string comment = blocks_++ == 0 ? fmt::format("HPROF BLOCKSIZE={}", kBlockBytes) : "";
  if (!block_.empty())
    packing_.push_back(
        std::async(compressors_ > 1 ? std::launch::async : std::launch::deferred,
                   [block = std::exchange(block_, {}), comment] { return Gzip(block, comment); }));
  for (; packing_.size() > may_wait; packing_.pop_front()) Put(packing_.front().get());
}

void DumpSink::Put(std::string_view bytes) {
  for (Clock::time_point last_taken = Clock::now(); !bytes.empty();) {
    const ssize_t length = write(descriptor_, bytes.data(), bytes.size());
    if (length > 0) {
      bytes.remove_prefix(static_cast<std::size_t>(length));
      written_ += static_cast<std::uint64_t>(length);
      last_taken = Clock::now();
      continue;
    }
    if (errno != EAGAIN && errno != EINTR) Fail(errno);
    if (Since(last_taken) > patience_) {
      throw Failure(StatusCode::kIoError,
                    "cannot write to {}: its reader took nothing for {}; write the dump to a file", name_,
                    ReadableTime(patience_));
    }
    pollfd writable{descriptor_, POLLOUT, 0};
    if (poll(&writable, 1, 100) <= 0) on_wait_();
  }
  if (!is_file_ || written_ - flushing_ < kDirtyBytes) return;
  // The disk writes this part while the next is made.
  DropPages(flushing_);
  sync_file_range(descriptor_, static_cast<off_t>(flushing_), static_cast<off_t>(written_ - flushing_),
                  SYNC_FILE_RANGE_WRITE);
  flushing_ = written_;
}

void DumpSink::DropPages(std::uint64_t end) {
  if (end == dropped_) return;
  const auto start = static_cast<off_t>(dropped_);
  const auto length = static_cast<off_t>(end - std::exchange(dropped_, end));
  const bool written =
      sync_file_range(descriptor_, start, static_cast<off_t>(end) - start,
                      SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER) == 0;
  if (!written && (errno == ENOSPC || errno == EIO)) Fail(errno);
  posix_fadvise(descriptor_, start, length, POSIX_FADV_DONTNEED);
}

void DumpSink::Fail(int error) const {
  const char* remedy = error == EPIPE ? "its reader has gone"
                       : error == ENOSPC || error == EDQUOT || error == EFBIG
                           ? "free some space, or end the file's name in .gz"
                           : "write it elsewhere";
  throw Failure(StatusCode::kIoError, "cannot write the dump to {}: {}; {}", name_, ErrnoText(error), remedy);
}

}  // namespace heapcensus::hprof
