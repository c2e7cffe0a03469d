#include "base/text.h"

#include <fmt/format.h>
#include <utf8cpp/utf8.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <numeric>

namespace heapcensus {
namespace {

bool IsUnprintable(std::uint32_t code) {
  const bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
  const bool layout = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return control || layout;
}

}  // namespace

std::string Lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string_view Trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::vector<std::string_view> Split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find(separator), text.size());
    if (end > 0) parts.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return parts;
}

std::vector<std::string_view> Lines(std::string_view text, char end) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find(end)));
    text.remove_prefix(std::min(lines.back().size() + 1, text.size()));
  }
  return lines;
}

void ReplaceAll(std::string& text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
}

std::string Grouped(std::uint64_t number) {
  std::string text = std::to_string(number);
  for (std::size_t at = text.size(); at > 3;) text.insert(at -= 3, 1, ',');
  return text;
}

std::string ReadableBytes(std::uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  constexpr std::array kUnits{"KiB", "MiB", "GiB", "TiB"};
  double value = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; value >= 1023.95 && unit + 1 < kUnits.size(); ++unit) value /= 1024;
  return fmt::format("{:.1f} {}", value, kUnits[unit]);
}

std::string ReadableTime(Millis time) {
  if (time.count() < 999.95) return fmt::format("{:.1f} ms", time.count());
  return fmt::format("{:.1f} s", time.count() / 1000);
}

std::string FileTime(const std::string& iso_time) {
  std::string time;
  for (const char c : iso_time.empty() ? IsoTimeNow() : iso_time) {
    if (c == 'T' || (c >= '0' && c <= '9')) time += c == 'T' ? '-' : c;
  }
  return time;
}

std::string IsoTimeNow() { return IsoTime(std::time(nullptr)); }

std::string IsoTime(std::int64_t unix_seconds) {
  const std::time_t now = unix_seconds;
  std::tm parts{};
  gmtime_r(&now, &parts);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", &parts)};
}

std::size_t EditDistance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> older(to.size() + 1);
  std::vector<std::size_t> old(to.size() + 1);
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= from.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

std::string_view NearestWord(std::string_view given, const std::vector<std::string_view>& words) {
  const std::string lower = Lowercase(given);
  std::string_view nearest;
  std::size_t least = std::max<std::size_t>(lower.size() / 2, 1) + 1;
  for (const std::string_view word : words) {
    const bool abbreviates = lower.size() >= 3 && word.starts_with(lower);
    const std::size_t distance = abbreviates ? 1 : EditDistance(lower, Lowercase(word));
    if (distance < least) {
      least = distance;
      nearest = word;
    }
  }
  return nearest;
}

std::string Printable(std::string_view text) {
  std::string out;
  for (const char *at = text.begin(), *valid_end = at; at != text.end();) {
    if (at >= valid_end) valid_end = utf8::find_invalid(at, text.end());
    if (at == valid_end) {
      out += fmt::format("\\x{:02x}", static_cast<unsigned char>(*at++));
    } else if (const std::uint32_t code = utf8::next(at, valid_end); IsUnprintable(code)) {
      out += fmt::format("\\u{:04x}", code);
    } else {
      utf8::append(code, std::back_inserter(out));
    }
  }
  return out;
}

std::string Utf8FromUtf16(std::u16string_view text) {
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    std::uint32_t code = text[i];
    if ((code & 0xfc00) == 0xd800 && i + 1 < text.size() && (text[i + 1] & 0xfc00) == 0xdc00) {
      code = 0x10000 + ((code & 0x3ff) << 10) + (text[++i] & 0x3ff);
    } else if ((code & 0xf800) == 0xd800) {
      code = 0xfffd;
    }
    utf8::append(code, std::back_inserter(out));
  }
  return out;
}

std::string Utf8FromModifiedUtf8(std::string_view text, std::size_t max_units) {
  // Modified UTF-8 spells each UTF-16 unit on its own, in one to three bytes.
  std::u16string units;
  for (std::size_t i = 0; i < text.size();) {
    const auto lead = static_cast<unsigned char>(text[i++]);
    std::size_t more = lead < 0x80 ? 0 : lead < 0xe0 ? 1 : 2;
    const bool well_formed = (lead < 0x80 || (lead >= 0xc0 && lead < 0xf0)) && i + more <= text.size();
    if (!well_formed) {
      units += u'\ufffd';
      continue;
    }
    unsigned unit = more == 0 ? lead : lead & (0x3fU >> more);
    for (; more > 0; --more) unit = unit << 6 | (static_cast<unsigned char>(text[i++]) & 0x3fU);
    units += static_cast<char16_t>(unit);
  }
  return Utf8FromUtf16(std::u16string_view(units).substr(0, max_units));
}

std::string Counted(std::uint64_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", Grouped(count), count == 1 ? one : many);
}

std::string Listed(const std::vector<std::string>& items) {
  if (items.size() < 2) return items.empty() ? "" : items[0];
  return fmt::format("{} and {}", fmt::join(items.begin(), items.end() - 1, ", "), items.back());
}

std::string IdText(std::uint64_t id) { return id == 0 ? "" : fmt::format("{:#x}", id); }

}  // namespace heapcensus
