#pragma once

#include <array>
#include <cstdint>

#include "hotspot/class_shapes.h"

namespace heapcensus::hotspot {

/// The last objects that one thread's heap reader visited, kept for the bug report if it faults.
struct alignas(64) VisitRing {
  static constexpr std::size_t kSize = 32;

  /// Volatile, so that each member is stored before the next read, which may be the one that faults.
  struct Visit {
    volatile Address address;
    volatile std::uint64_t header;
    const ClassShape* volatile shape;  ///< Null until the header has been read and understood.
    volatile std::uint32_t length;
  };

  Visit& Begin(Address address) {
    const std::uint64_t index = count;
    Visit& visit = visits[index % kSize];
    visit.address = address;
    visit.header = 0;
    visit.shape = nullptr;
    count = index + 1;
    return visit;
  }

  Address last() const { return visits[(count - 1) % kSize].address; }

  std::array<Visit, kSize> visits;
  volatile std::uint64_t count;
};

inline constexpr unsigned kMostReaders = 16;

/// One for each of the helper's threads.
VisitRing& RingOfThread(std::size_t thread);

/// Writes every ring, oldest visit first. Allocates nothing and takes no lock, so a signal handler may call
/// it.
void PrintVisitRings(int descriptor);

}  // namespace heapcensus::hotspot
