#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>

#include "heapcensus/request.h"

// The values that options take. Each parser gives nothing for malformed or out-of-range text.
namespace heapcensus {

std::optional<std::uint32_t> ParseInteger(std::string_view text, std::uint32_t max, int base = 10);

/// `4096`, `64k`, `1.5GiB`: powers of 1,024, however the unit is spelt.
std::optional<std::uint64_t> ParseSize(std::string_view text);

/// `85%`, a size, or `none`.
std::optional<Threshold> ParseThreshold(std::string_view text);
/// `250ms`, `1.5s`, `5m`, `1h` or `none`.
std::optional<std::chrono::milliseconds> ParseTime(std::string_view text);

}  // namespace heapcensus
