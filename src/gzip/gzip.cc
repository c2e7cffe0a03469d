#include "gzip/gzip.h"

#include <zlib.h>

#include <memory>
#include <new>
#include <stdexcept>

namespace heapcensus {

std::string Gzip(std::string_view bytes, std::string comment) {
  constexpr int kGzipWindow = 15 + 16;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kGzipWindow, 8, Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, deflateEnd);
  gz_header header{};
  header.comment = comment.empty() ? nullptr : reinterpret_cast<Bytef*>(comment.data());
  deflateSetHeader(&stream, &header);
  std::string packed(deflateBound(&stream, bytes.size()), 0);
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  if (deflate(&stream, Z_FINISH) != Z_STREAM_END) throw std::logic_error("zlib refused its stream");
  packed.resize(stream.total_out);
  return packed;
}

}  // namespace heapcensus
