#include "wording/referrer_text.h"

#include <algorithm>

#include "wording/route_text.h"

namespace heapcensus {
namespace {

std::uint64_t References(const ReferrerRow& row) {
  std::uint64_t sum = 0;
  for (const FieldUse& field : row.fields) sum += field.references;
  return sum;
}

std::vector<RootRow> RowsOf(const std::vector<HoldingRoot>& roots) {
  std::vector<RootRow> rows;
  rows.reserve(roots.size());
  for (const HoldingRoot& root : roots) rows.push_back({TextOf(root.origin), root.thread, root.count});
  return rows;
}

ReferrerLevel LevelOf(const ReferrersFound::Level& found, bool is_weighed,
                      const std::vector<ClassInfo>& classes, std::uint32_t top) {
  ReferrerLevel level;
  level.roots = RowsOf(found.roots);
  for (const auto& [id, referring] : found.classes) {
    ReferrerRow& row =
        level.rows.emplace_back(ReferrerRow{classes[id].name,
                                            classes[id].loader,
                                            referring.objects.count,
                                            referring.objects.bytes,
                                            {},
                                            is_weighed ? std::optional(referring.held_bytes) : std::nullopt});
    for (const auto& [link, references] : referring.references)
      row.fields.push_back({TextOf(link), references});
    std::ranges::stable_sort(row.fields, std::greater(), &FieldUse::references);
  }

  std::ranges::sort(level.rows, [](const ReferrerRow& a, const ReferrerRow& b) {
    return std::forward_as_tuple(b.held_bytes, References(b), b.bytes, a.name, a.loader) <
           std::forward_as_tuple(a.held_bytes, References(a), a.bytes, b.name, b.loader);
  });
  for (; top != 0 && level.rows.size() > top; level.rows.pop_back()) {
    ++level.rest.classes;
    level.rest.count += level.rows.back().count;
    level.rest.bytes += level.rows.back().bytes;
  }
  return level;
}

}  // namespace

Referrers ReferrersOf(const ReferrersFound& found, const std::vector<ClassInfo>& classes, std::uint32_t top) {
  Referrers referrers;
  referrers.roots = RowsOf(found.roots);
  for (const ReferrersFound::Level& level : found.levels)
    referrers.levels.push_back(LevelOf(level, found.is_weighed, classes, top));
  return referrers;
}

}  // namespace heapcensus
