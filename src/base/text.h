#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"

namespace heapcensus {

std::string Lowercase(std::string_view text);
std::string_view Trim(std::string_view text);
/// Without the empty parts.
std::vector<std::string_view> Split(std::string_view text, char separator);
/// Without their ends; the empty ones too.
std::vector<std::string_view> Lines(std::string_view text, char end = '\n');
void ReplaceAll(std::string& text, std::string_view from, std::string_view to);

/// `1,250,000`
std::string Grouped(std::uint64_t number);
/// `0x7ff3a0`, as other readers of dumps write an object's identifier. Empty for 0.
std::string IdText(std::uint64_t id);

/// `512 B`, `143.1 MiB`
std::string ReadableBytes(std::uint64_t bytes);
/// `12.1 ms`, `3.4 s`
std::string ReadableTime(Millis time);
/// `2026-01-02T03:04:05Z`
std::string IsoTime(std::int64_t unix_seconds);
std::string IsoTimeNow();
/// `20260102-030405` for such a time; the present for an empty one.
std::string FileTime(const std::string& iso_time);

/// Insertions, deletions, substitutions and swaps of neighbours that turn one text into the other.
std::size_t EditDistance(std::string_view from, std::string_view to);

/// The word that `given` is most likely a slip for; empty if none is near.
std::string_view NearestWord(std::string_view given, const std::vector<std::string_view>& words);

/// Writes control characters, direction overrides and invalid bytes as escapes, so that a name can
/// neither forge a line nor drive a terminal.
std::string Printable(std::string_view text);

/// Both replace an unpaired surrogate with U+FFFD.
std::string Utf8FromUtf16(std::u16string_view text);
std::string Utf8FromModifiedUtf8(std::string_view text, std::size_t max_units = std::string::npos);

/// `1 row`, `1,200 rows`
std::string Counted(std::uint64_t count, std::string_view one, std::string_view many);

/// `a`, `a and b`, `a, b and c`
std::string Listed(const std::vector<std::string>& items);

}  // namespace heapcensus
