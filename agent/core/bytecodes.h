#pragma once

#include <cstdint>
#include <set>
#include <span>

namespace heapcensus {

/// The places in a method that a hook must watch, as offsets into its code.
struct MethodSites {
  std::set<std::int64_t> returns;
  /// A loop at the very start of a method comes back to offset 0, which is then no entry.
  std::set<std::int64_t> jumps_to_start;
  std::set<std::int64_t> ways_past;  ///< Where those jumps go otherwise.
};

/// Whether a thread that is at this instruction may be allocating: in it, or in a call that was compiled
/// away.
bool MayAllocate(std::uint8_t opcode);

/// For verified code. Throws std::out_of_range if it ends within an instruction.
MethodSites FindSites(std::span<const std::uint8_t> code);

}  // namespace heapcensus
