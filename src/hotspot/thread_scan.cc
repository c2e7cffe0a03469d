#include "hotspot/thread_scan.h"

#include <algorithm>
#include <array>

namespace heapcensus::hotspot {
namespace {

constexpr int kFirstJdkWithTwoHalves = 16;
constexpr Address kLongestFunction = 1024;

/// Whether the instruction at `at` adds `offset` to a register.
bool TakesAddress(Address at, Address offset) {
#ifdef __aarch64__
  return at % 4 == 0 && (Load<std::uint32_t>(at) & 0xffff'fc00) == (0x9100'0000 | offset << 10);
#else
  // lea, with a displacement of four bytes. Some base registers need a byte more.
  const auto mode = Load<std::uint8_t>(at + 1);
  return Load<std::uint8_t>(at) == 0x8d && mode >> 6 == 2 &&
         Load<std::uint32_t>(at + ((mode & 7) == 4 ? 3 : 2)) == offset;
#endif
}

/// Laid out as the JVM's OopClosure: a table of functions, and on JDK 8 a flag that is never set.
struct Closure {
  using Function = void (*)(Closure*, Address);

  const Function* functions;
  Address flag = 0;
  std::vector<FrameSlot> slots = {};
  bool is_full = false;

  template <bool kNarrow>
  static void Take(Closure* self, Address slot) noexcept {
    try {
      self->slots.push_back({slot, kNarrow});
    } catch (const std::bad_alloc&) {
      self->is_full = true;
    }
  }
};

}  // namespace

ThreadScan::ThreadScan(const VmStructs& vm)
    : jdk_(vm.Jdk()), exception_(vm.Get({"JavaThread::_exception_oop"})) {}

bool ThreadScan::Find(Address plain_thread, const LibraryImage& library) {
  // A short function may lie just before the right one, so the nearest start wins.
  const Address table = Load(plain_thread);
  Address nearest = kLongestFunction;
  for (Address entry = 0; library.code().Contains(Load(table + entry)); entry += kWord) {
    const Address start = Load(table + entry);
    for (Address at = 0; at < nearest && library.code().Contains(start + at + kWord); ++at) {
      if (!TakesAddress(start + at, exception_)) continue;
      nearest = at;
      function_ = entry;
    }
  }
  return nearest < kLongestFunction &&
         std::ranges::count(SlotsOf(plain_thread), plain_thread + exception_, &FrameSlot::address) > 0;
}

std::vector<FrameSlot> ThreadScan::SlotsOf(Address thread) const {
  // JDK 8 has each function twice.
  static constexpr std::array<Closure::Function, 4> kFunctions{Closure::Take<false>, Closure::Take<false>,
                                                               Closure::Take<true>, Closure::Take<true>};
  Closure closure{&kFunctions.at(jdk_ <= 8 ? 0 : 1)};
  // The further arguments are for code and for loaders, and may be null.
  const auto call = [&](Address entry) {
    Load<void (*)(Address, Closure*, Address, Address)>(Load(thread) + entry)(thread, &closure, 0, 0);
  };
  // The frames first, since a concurrent collector then brings the whole thread up to date.
  if (jdk_ >= kFirstJdkWithTwoHalves) call(function_ + kWord);
  call(function_);
  if (closure.is_full) throw std::bad_alloc();
  return std::move(closure.slots);
}

}  // namespace heapcensus::hotspot
