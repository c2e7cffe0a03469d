#include "request/values.h"

#include <charconv>
#include <cmath>
#include <initializer_list>
#include <string>

#include "base/text.h"
#include "heapcensus/request.h"

namespace heapcensus {
namespace {

struct Unit {
  std::string_view spellings;
  double factor;
};

std::optional<double> ParseQuantity(std::string_view text, std::initializer_list<Unit> units, double max) {
  if (text.empty() || text[0] < '0' || text[0] > '9') return std::nullopt;
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
  if (error != std::errc()) return std::nullopt;
  const std::string suffix = Lowercase(Trim({end, text.end()}));
  for (const Unit& unit : units) {
    for (const std::string_view spelling : Split(unit.spellings, '|')) {
      if (Trim(spelling) == suffix && number * unit.factor <= max) return std::round(number * unit.factor);
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::uint32_t> ParseInteger(std::string_view text, std::uint32_t max, int base) {
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base);
  if (error != std::errc() || end != text.end() || number > max) return std::nullopt;
  return number;
}

std::optional<std::uint64_t> ParseSize(std::string_view text) {
  const auto bytes = ParseQuantity(text,
                                   {{" |b", 1},
                                    {"k|kb|ki|kib", 0x1p10},
                                    {"m|mb|mi|mib", 0x1p20},
                                    {"g|gb|gi|gib", 0x1p30},
                                    {"t|tb|ti|tib", 0x1p40}},
                                   0x1p60);
  if (!bytes) return std::nullopt;
  return static_cast<std::uint64_t>(*bytes);
}

std::optional<Threshold> ParseThreshold(std::string_view text) {
  if (Lowercase(text) == "none") return Threshold{};
  if (const auto parts = ParseQuantity(text, {{"%", 1e4}}, 1e6); parts > 0) return Threshold{*parts / 1e4, 0};
  // A bare 85 is far more likely a percentage than a number of bytes.
  if (const auto bytes = ParseSize(text); bytes >= 1024U) return Threshold{0, *bytes};
  return std::nullopt;
}

std::optional<std::chrono::milliseconds> ParseTime(std::string_view text) {
  if (Lowercase(text) == "none") return kNoTimeLimit;
  const auto millis = ParseQuantity(text, {{"ms", 1}, {"s", 1e3}, {"m", 6e4}, {"h", 3.6e6}},
                                    static_cast<double>(kNoTimeLimit.count()));
  if (!millis) return std::nullopt;
  return std::chrono::milliseconds(static_cast<std::int64_t>(*millis));
}

}  // namespace heapcensus
