#include "hprof/dump_sink.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <array>
#include <csignal>
#include <cstddef>
#include <stdexcept>
#include <utility>

#include "base/failure.h"
#include "base/text.h"

namespace heapcensus::hprof {
namespace {

constexpr std::uint64_t kDirtyBytes = 2 << 20;

}  // namespace

struct DumpSink::Compressor {
  Compressor() {
    constexpr int kGzipWindow = 15 + 16;
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kGzipWindow, 8, Z_DEFAULT_STRATEGY) != Z_OK)
      throw std::bad_alloc();
  }
  Compressor(Compressor&&) = delete;
  ~Compressor() { deflateEnd(&stream); }

  z_stream stream{};
  std::array<char, 1 << 16> buffer{};
};

DumpSink::DumpSink(int descriptor, std::string name, bool compresses, Millis patience,
                   std::function<void()> on_wait)
    : descriptor_(descriptor),
      name_(std::move(name)),
      patience_(patience),
      on_wait_(std::move(on_wait)),
      compressor_(compresses ? std::make_unique<Compressor>() : nullptr) {
  for (const int signal : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(signal, SIG_IGN));
  struct stat file {};
  is_file_ = fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode);
}

DumpSink::~DumpSink() = default;

void DumpSink::Write(std::string_view bytes) { return compressor_ ? Compress(bytes, false) : Put(bytes); }

void DumpSink::Finish() {
  if (compressor_) Compress({}, true);
  if (is_file_) DropPages(written_);
}

void DumpSink::Compress(std::string_view bytes, bool is_last) {
  auto& [stream, buffer] = *compressor_;
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
  do {
    stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream.avail_out = static_cast<uInt>(buffer.size());
    if (deflate(&stream, is_last ? Z_FINISH : Z_NO_FLUSH) == Z_STREAM_ERROR)
      throw std::logic_error("zlib refused its stream");
    Put({buffer.data(), buffer.size() - stream.avail_out});
  } while (stream.avail_out == 0);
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
