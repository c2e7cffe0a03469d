#include "engines/snapshot/shared_heap.h"

#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstddef>
#include <list>

#include "base/failure.h"
#include "base/mapped_memory.h"
#include "base/text.h"
#include "engines/snapshot/helper_thread.h"
#include "system/mappings.h"

namespace heapcensus::snapshot {
namespace {

constexpr Address kGranule = hotspot::ZHeap::kGranuleBytes;
constexpr Millis kCopyPerMiB{0.3};

/// One granule of the heap.
struct Piece {
  Address address;
  Address bytes;
  std::uint64_t offset_in_file;
};

std::vector<Piece> PiecesOf(const std::vector<Range>& pages, const std::vector<Mapping>& shared) {
  std::vector<Piece> pieces;
  for (const Range& page : pages) {
    for (Address at = page.begin; at < page.end; at += kGranule) {
      const auto mapping = std::ranges::upper_bound(shared, at, {}, &Mapping::end);
      if (mapping == shared.end() || mapping->begin > at) hotspot::Mismatch("a page of ZGC's is not mapped");
      pieces.push_back({at, std::min(kGranule, page.end - at), mapping->offset + (at - mapping->begin)});
    }
  }
  return pieces;
}

void CopyPieces(const std::vector<Piece>& pieces, int file, Address buffer, unsigned threads) {
  std::atomic<std::size_t> next = 0;
  const auto copy = [&] {
    for (std::size_t i = 0; (i = next++) < pieces.size();) {
      if (pread(file, Pointer(buffer + i * kGranule), pieces[i].bytes,
                static_cast<off_t>(pieces[i].offset_in_file)) != static_cast<ssize_t>(pieces[i].bytes))
        throw Failure(StatusCode::kInternal, "ZGC's heap could not be copied: {}", ErrnoText(errno));
    }
  };
  std::list<HelperThread> others;
  for (unsigned i = 1; i < threads; ++i) others.emplace_back(copy);
  Status status = Guarded(copy);
  for (HelperThread& other : others) {
    if (const Status ending = other.Finish(); !ending.ok()) status = ending;
  }
  ThrowIfFailed(status);
}

void RequireMapped(const void* result) {
  if (result == MAP_FAILED)
    throw Failure(StatusCode::kInternal, "the helper could not map ZGC's heap: {}", ErrnoText(errno));
}

void Tell(const Pipe& pipe) {
  if (write(pipe.write_end.get(), "", 1) != 1)
    throw Failure(StatusCode::kInternal, "a pipe to the helper failed: {}", ErrnoText(errno));
}

/// False if the time ran out.
bool Hear(const Pipe& pipe, Millis patience) {
  const Clock::time_point start = Clock::now();
  pollfd readable{pipe.read_end.get(), POLLIN, 0};
  while (Since(start) < patience) {
    if (poll(&readable, 1, static_cast<int>(std::min(patience - Since(start), Millis(1000)).count()) + 1) > 0)
      return true;
  }
  return false;
}

}  // namespace

Millis SharedHeap::PauseToCopy(std::uint64_t bytes) {
  return kCopyPerMiB * (static_cast<double>(bytes) / 0x1p20);
}

SharedHeap::SharedHeap(const hotspot::SnapshotPlan& plan, Budget& budget)
    : plan_(plan),
      budget_(budget),
      copies_(!budget.is_jvm_stopped()),
      threads_(std::min(budget.Processors(), 8U)),
      buffer_freed_(OpenPipe()),
      copied_(OpenPipe()) {
  if (!copies_) return;
  // Only what is written costs memory, and the heap may grow until the pause.
  const Address bytes = AlignUp(std::min(plan.most_heap_bytes, budget.memory_bytes()), kGranule);
  void* start = mmap(nullptr, bytes + kGranule, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  buffer_ = {reinterpret_cast<Address>(start), reinterpret_cast<Address>(start) + bytes + kGranule};
  madvise(start, buffer_.bytes(), MADV_HUGEPAGE);
  if (const Status status = Guarded([&] { Populate(std::min(bytes, plan.spaces.UsedBytes())); });
      !status.ok()) {
    FreeBuffer();
    ThrowIfFailed(status);
  }
}

SharedHeap::~SharedHeap() { FreeBuffer(); }

// Page faults during the copy would make the pause several times longer.
void SharedHeap::Populate(std::uint64_t bytes) const {
  const Address start = AlignUp(buffer_.begin, kGranule);
  const Address page = PageBytes();
  for (Address done = 0; done < bytes; done += page) {
    if (done % (4 * kGranule) == 0) {
      budget_.CheckTime();
      budget_.CheckHeadroom();
    }
    *static_cast<volatile char*>(Pointer(start + done)) = 0;
  }
  budget_.NoteMemory(bytes);
}

void SharedHeap::FreeBuffer() {
  if (buffer_.bytes() > 0) munmap(Pointer(buffer_.begin), buffer_.bytes());
  buffer_ = {};
}

std::vector<int> SharedHeap::Descriptors() const {
  return {plan_.heap_file.value().descriptor, buffer_freed_.read_end.get(), copied_.write_end.get()};
}

void SharedHeap::CheckSize() const {
  if (!copies_) return;
  budget_.RequireMemory(plan_.spaces.UsedBytes(), "a copy of ZGC's heap");
  budget_.RequirePause(PauseToCopy(plan_.spaces.UsedBytes()), "a copy of ZGC's heap");
}

void SharedHeap::AwaitCopy() {
  if (!copies_) return;
  // First, or else the helper would have to copy each page of the buffer too.
  FreeBuffer();
  Tell(buffer_freed_);
  copied_.write_end.Close();
  if (const Millis patience = std::min(budget_.pause_left(), budget_.time_left()); !Hear(copied_, patience))
    throw Failure(StatusCode::kOverBudget, "copying ZGC's heap was stopped after {}; raise maxpause",
                  ReadableTime(patience));
}

void SharedHeap::MakeOwn() {
  const auto [file, inode] = plan_.heap_file.value();
  const hotspot::ZHeap& heap = *plan_.spaces.zgc();
  std::vector<Mapping> shared = OwnMappings();
  std::erase_if(shared, [heap_inode = inode](const Mapping& mapping) {
    return !mapping.is_shared || mapping.inode != heap_inode;
  });

  std::vector<Piece> pieces;
  const Address buffer = AlignUp(buffer_.begin, kGranule);
  if (copies_) {
    pieces = PiecesOf(heap.Pages(), shared);
    if (buffer + pieces.size() * kGranule > buffer_.end)
      hotspot::Mismatch("ZGC has more pages than it counts");
    Hear(buffer_freed_, budget_.time_left());
    CopyPieces(pieces, file, buffer, threads_);
    Tell(copied_);
  }

  for (const Mapping& mapping : shared) {
    const bool is_read = !copies_ && heap.View().Contains(mapping.begin);
    const int flags = MAP_FIXED | MAP_PRIVATE | MAP_NORESERVE;
    const Address bytes = mapping.end - mapping.begin;
    RequireMapped(is_read ? mmap(Pointer(mapping.begin), bytes, PROT_READ | PROT_WRITE, flags, file,
                                 static_cast<off_t>(mapping.offset))
                          : mmap(Pointer(mapping.begin), bytes, PROT_NONE, flags | MAP_ANONYMOUS, -1, 0));
  }
  close(file);
  // Neighbours move together, since a process may have only so many mappings.
  for (std::size_t first = 0, end = 1; first < pieces.size(); first = end++) {
    while (end < pieces.size() && pieces[end].address == pieces[end - 1].address + kGranule) ++end;
    const Address bytes = (end - first) * kGranule;
    RequireMapped(mremap(Pointer(buffer + first * kGranule), bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED,
                         Pointer(pieces[first].address)));
  }
  if (copies_) hotspot::ReleasePages({buffer + pieces.size() * kGranule, buffer_.end});
}

}  // namespace heapcensus::snapshot
