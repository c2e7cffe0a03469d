#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/text.h"
#include "report/document.h"
#include "report/phrases.h"

namespace heapcensus {

Section WasteSection(const std::vector<WasteRow>& rows, const WasteTotals& totals, std::uint64_t total_bytes,
                     Spelling spelling) {
  // JSON has them all.
  constexpr std::size_t kExplained = 10;
  const auto amount = [&](std::uint64_t bytes) {
    return fmt::format("{} ({} of the live heap)", ReadableBytes(bytes), Share(bytes, total_bytes));
  };
  Section section{"waste", "Waste: " + amount(totals.bytes) + " could be freed", {}};
  std::vector<Block>& blocks = section.blocks;
  if (totals.compact_headers_bytes)
    blocks.emplace_back(
        Line{"Without any change to the code, -XX:+UseCompactObjectHeaders (from JDK 25) would save " +
             amount(*totals.compact_headers_bytes) + '.'});
  if (totals.compressed_references_bytes)
    blocks.emplace_back(
        Line{"Without any change to the code, -XX:+UseCompressedOops (under 32 GiB, and not with ZGC) would "
             "save " +
             amount(*totals.compressed_references_bytes) + '.'});

  Table rest{{"Saves", "Heap", "Finding"}, {}};
  std::uint64_t listed_bytes = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const WasteRow& row = rows[i];
    listed_bytes += row.bytes;
    if (i >= kExplained || (i > 0 && row.bytes * 1000 < total_bytes)) {
      rest.rows.push_back({{BytesFigure(row.bytes), ShareFigure(row.bytes, total_bytes)},
                           row.summary.substr(0, row.summary.rfind(": ")),
                           false,
                           {row.remedy}});
      continue;
    }
    blocks.emplace_back(Heading{fmt::format("{}. {} {}", i + 1, row.summary, row.remedy)});
    if (!row.values.empty()) blocks.emplace_back(Line{"Among the commonest:" + ValuesText(row.values)});
    if (row.path) blocks.emplace_back(*row.path);
  }
  if (totals.findings > rows.size()) {
    rest.rows.push_back(
        {{BytesFigure(totals.bytes - listed_bytes), ShareFigure(totals.bytes - listed_bytes, total_bytes)},
         fmt::format("({}; {} shows up to 1,000)",
                     Counted(totals.findings - rows.size(), "other finding", "other findings"),
                     Spelt("top", "0", spelling)),
         true});
  }
  if (!rest.rows.empty()) blocks.insert(blocks.end(), {Heading{"Smaller findings"}, rest});
  return section;
}

}  // namespace heapcensus
