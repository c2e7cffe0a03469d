#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"

namespace heapcensus {

std::string Lowercase(std::string_view text);
std::string_view Trim(std::string_view text);
std::vector<std::string_view> Split(std::string_view text, char separator);

/// `1,250,000`
std::string Grouped(std::uint64_t number);
/// `512 B`, `143.1 MiB`
std::string ReadableBytes(std::uint64_t bytes);
/// `12.1 ms`, `3.4 s`
std::string ReadableTime(Millis time);
/// The present moment in UTC, in a `strftime` format.
std::string UtcNow(const char* format);

/// Insertions, deletions, substitutions and swaps of neighbours that turn one text into the other.
std::size_t EditDistance(std::string_view from, std::string_view to);

/// Writes control characters, direction overrides and invalid bytes as escapes, so that a name can
/// neither forge a line nor drive a terminal.
std::string Printable(std::string_view text);

/// Both replace an unpaired surrogate with U+FFFD.
std::string Utf8FromUtf16(std::u16string_view text);
std::string Utf8FromModifiedUtf8(std::string_view text, std::size_t max_units = std::string::npos);

}  // namespace heapcensus
