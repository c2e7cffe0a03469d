#pragma once

#include <cstdint>

// The dominator code counts objects in two ways, which must not be mixed up.

namespace heapcensus {

/// An object's place among all objects, in the order in which the depth-first search enters them. 0 is above
/// the roots.
enum class Preorder : std::uint32_t {};

/// The same among the shared objects alone.
enum class SharedIndex : std::uint32_t {};

constexpr std::uint32_t Raw(SharedIndex index) { return static_cast<std::uint32_t>(index); }
constexpr SharedIndex Next(SharedIndex index) { return SharedIndex{Raw(index) + 1}; }
constexpr Preorder Next(Preorder number) { return Preorder{static_cast<std::uint32_t>(number) + 1}; }

}  // namespace heapcensus
