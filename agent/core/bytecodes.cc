#include "agent/core/bytecodes.h"

#include <algorithm>
#include <stdexcept>
#include <vector>

namespace heapcensus {
namespace {

enum Opcode : std::uint8_t {
  kIinc = 0x84,
  kIfEq = 0x99,
  kGoto = 0xa7,
  kJsr = 0xa8,
  kTableSwitch = 0xaa,
  kLookupSwitch = 0xab,
  kIntReturn = 0xac,
  kReturn = 0xb1,
  kWide = 0xc4,
  kIfNull = 0xc6,
  kIfNonNull = 0xc7,
  kGotoWide = 0xc8,
};

bool Within(std::uint8_t opcode, int first, int last) { return opcode >= first && opcode <= last; }
bool IsShortJump(std::uint8_t opcode) {
  return Within(opcode, kIfEq, kJsr) || Within(opcode, kIfNull, kIfNonNull);
}

/// For all but the switches and `wide`.
std::int64_t FixedLength(std::uint8_t opcode) {
  const auto among = [&](std::initializer_list<int> set) {
    return std::count(set.begin(), set.end(), opcode) > 0;
  };
  // bipush, ldc, ret, newarray; loads; stores.
  if (among({0x10, 0x12, 0xa9, 0xbc}) || Within(opcode, 0x15, 0x19) || Within(opcode, 0x36, 0x3a)) return 2;
  // sipush, wide constants, iinc, new, anewarray, checkcast, instanceof; fields and plain calls.
  if (among({0x11, 0x13, 0x14, kIinc, 0xbb, 0xbd, 0xc0, 0xc1}) || Within(opcode, 0xb2, 0xb8) ||
      IsShortJump(opcode))
    return 3;
  if (opcode == 0xc5) return 4;                         // multianewarray
  return among({0xb9, 0xba, kGotoWide, 0xc9}) ? 5 : 1;  // invokeinterface, invokedynamic, jsr_w
}

class Scanner {
 public:
  explicit Scanner(std::span<const std::uint8_t> code) : code_(code) {}

  /// Returns where the next instruction starts, and adds all the places that this one can jump to.
  std::int64_t Decode(std::int64_t at, std::vector<std::int64_t>& targets) const {
    const std::uint8_t opcode = Byte(at);
    if (opcode == kWide) return at + (Byte(at + 1) == kIinc ? 6 : 4);
    if (opcode == kTableSwitch || opcode == kLookupSwitch) {
      const std::int64_t table = (at + 4) / 4 * 4;
      const bool dense = opcode == kTableSwitch;
      const std::int64_t cases = dense ? Word(table + 8) - Word(table + 4) + 1 : Word(table + 4);
      targets.push_back(at + Word(table));
      for (std::int64_t i = 0; i < cases; ++i) targets.push_back(at + Word(table + 12 + i * (dense ? 4 : 8)));
      return table + (dense ? 12 + cases * 4 : 8 + cases * 8);
    }
    if (opcode == kGotoWide) targets.push_back(at + Word(at + 1));
    if (IsShortJump(opcode))
      targets.push_back(at + static_cast<std::int16_t>(Byte(at + 1) << 8 | Byte(at + 2)));
    if (IsShortJump(opcode) && opcode != kGoto) targets.push_back(at + 3);
    return at + FixedLength(opcode);
  }

  std::uint8_t Byte(std::int64_t at) const {
    if (static_cast<std::size_t>(at) >= code_.size()) throw std::out_of_range("a method's code is cut short");
    return code_[static_cast<std::size_t>(at)];
  }

 private:
  std::int64_t Word(std::int64_t at) const {
    std::uint32_t word = 0;
    for (int i = 0; i < 4; ++i) word = word << 8 | Byte(at + i);
    return static_cast<std::int32_t>(word);
  }

  std::span<const std::uint8_t> code_;
};

}  // namespace

// Constants, and all from the access to fields up to multianewarray.
bool MayAllocate(std::uint8_t opcode) { return Within(opcode, 0x12, 0x14) || Within(opcode, 0xb2, 0xc5); }

MethodSites FindSites(std::span<const std::uint8_t> code) {
  const Scanner scanner(code);
  MethodSites sites;
  for (std::int64_t at = 0, next = 0; at < std::ssize(code); at = next) {
    std::vector<std::int64_t> targets;
    next = scanner.Decode(at, targets);
    if (Within(scanner.Byte(at), kIntReturn, kReturn)) sites.returns.insert(at);
    if (std::erase(targets, 0) == 0) continue;
    sites.jumps_to_start.insert(at);
    sites.ways_past.insert(targets.begin(), targets.end());
  }
  return sites;
}

}  // namespace heapcensus
