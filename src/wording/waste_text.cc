#include "wording/waste_text.h"

#include <fmt/format.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/waste/waste.h"
#include "base/java_names.h"
#include "base/text.h"
#include "report/diagnoses.h"
#include "wording/route_text.h"

namespace heapcensus {
namespace {

bool IsMost(std::uint64_t part, std::uint64_t whole) { return part * 10 >= whole * 9; }

/// `135,000 of 150,000 ArrayLists are`
std::string WasteSubject(const WasteFacts& facts) {
  const std::string name = ShortName(facts.class_name) + (IsArrayName(facts.class_name) ? " array" : "");
  const std::string inside = facts.inside.empty() ? "" : " in " + ShortName(facts.inside);
  if (facts.examined == 1) return fmt::format("its {}{} is", name, inside);
  return fmt::format("{} of {} {}{}{} {}", Grouped(facts.tally.count), Grouped(facts.examined), name,
                     name.ends_with('s') ? "" : "s", inside, facts.tally.count == 1 ? "is" : "are");
}

struct Advice {
  std::string fault;
  std::string remedy;
};

Advice AdviceOnArrays(const WasteFacts& facts, const std::string& them) {
  const WasteTally& tally = facts.tally;
  const std::string_view nothing = facts.class_name.find('.') == std::string::npos &&
                                           IsJdkName(facts.class_name) && !facts.class_name.ends_with("[][]")
                                       ? "zero"
                                       : "null";
  if (IsMost(tally.untouched, tally.count))
    return {fmt::format("all {}", nothing), fmt::format("Allocate {} on first use.", them)};
  if (2 * tally.scattered > tally.count)
    return {fmt::format("over 90% {}", nothing), "Keep only the used elements, with their indexes."};
  return {fmt::format("{} in the second half or more", nothing),
          fmt::format("Start smaller, and grow {} when needed.", them)};
}

Advice AdviceOn(const WasteFacts& facts) {
  const WasteTally& tally = facts.tally;
  const std::string them = tally.count == 1 ? "it" : "them";
  const auto mean = [&](std::uint64_t sum) { return Grouped((sum + tally.count / 2) / tally.count); };
  const std::string copies = tally.count == 1 ? "a copy of another" : "copies of others";
  const std::string elsewhere =
      tally.shared * 20 > tally.count
          ? fmt::format(" Other references lead to {} of them too, and must change as well.",
                        Grouped(tally.shared))
          : "";
  switch (facts.kind) {
    case WasteKind::kDuplicateStrings:
      return {copies, "Share equal strings, through intern() or a map." + elsewhere};
    case WasteKind::kDuplicateArrays:
      return {copies, "If nothing changes them, share equal arrays." + elsewhere};
    case WasteKind::kEmptyCollections:
      return {fmt::format("empty{}{}", IsMost(tally.untouched, tally.count) ? " and never used" : "",
                          tally.room >= tally.count ? ", with room for " + mean(tally.room) : ""),
              fmt::format("Create {} on first use.", them)};
    case WasteKind::kOversizedCollections:
      return {fmt::format("too large, with {} in room for {}{}", mean(tally.entries), mean(tally.room),
                          tally.count == 1 ? "" : " on average"),
              fmt::format("Create {0} with the right capacity, or trim {0}.", them)};
    case WasteKind::kBoxedNumbers:
      return {"boxed", facts.is_in_collection ? "Use an array or a collection of primitives."
                                              : "Make the field a primitive."};
    case WasteKind::kSparseArrays:
      break;
  }
  return AdviceOnArrays(facts, them);
}

}  // namespace

WasteRow RowOf(const WasteFacts& facts) {
  constexpr std::array kKindNames{"duplicate_strings",     "duplicate_arrays", "empty_collections",
                                  "oversized_collections", "boxed_numbers",    "sparse_arrays"};
  const std::string field =
      facts.field.link.kind == LinkKind::kStaticField ? facts.field.link.name : TextOf(facts.field);
  const Advice advice = AdviceOn(facts);
  return {kKindNames.at(static_cast<std::size_t>(facts.kind)),
          field,
          facts.class_name,
          facts.inside,
          facts.tally.count,
          facts.examined,
          facts.tally.bytes,
          fmt::format("{}: {} {}: {}.", field, WasteSubject(facts), advice.fault,
                      ReadableBytes(facts.tally.bytes)),
          advice.remedy,
          facts.route ? std::optional(PathOf(*facts.route)) : std::nullopt,
          ValuesOf(facts.values)};
}

WasteRow RowOf(const RegionWaste& waste) {
  const Diagnosis told = DiagnosisOf(waste, "");
  return {told.kind,   waste.holder, waste.class_name, "",         waste.count, waste.count,
          waste.bytes, told.summary, told.remedy,      waste.path, {}};
}

}  // namespace heapcensus
