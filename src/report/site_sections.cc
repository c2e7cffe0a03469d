#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "base/text.h"
#include "report/document.h"
#include "report/phrases.h"

namespace heapcensus {
namespace {

Details StackOf(const Site& site, std::string title) {
  Details details{std::move(title), {}};
  for (const StackFrame& frame : site.stack) details.lines.push_back("at " + FrameText(frame));
  return details;
}

}  // namespace

std::string TrackingText(const TrackingState& state) {
  return fmt::format(
      "for {}{}, a sample every {}{}; {}", AgeText(state.running_ms),
      state.from_launch ? " (from launch)" : "", ReadableBytes(state.interval_bytes),
      state.thinning > 1 ? fmt::format(", thinned to one in {} to save memory", Grouped(state.thinning)) : "",
      Counted(state.samples, "sample", "samples"));
}

void AddAllocated(const std::optional<Allocated>& allocated, Section& section) {
  if (!allocated) return;
  section.blocks.emplace_back(Line{allocated->summary});
  for (const Site& site : allocated->sites)
    section.blocks.emplace_back(StackOf(site, "The stack through " + site.at));
}

Section SitesSection(const Allocated& sites, std::uint64_t total_bytes) {
  // JSON has them all.
  constexpr std::size_t kSitesShown = 30;
  constexpr std::size_t kFramesShown = 4;
  Section section{"sites",
                  fmt::format("Where live objects were allocated: about {}, from {}",
                              ReadableBytes(sites.bytes), Counted(sites.samples, "sample", "samples")),
                  {}};
  if (sites.older_bytes > 0)
    section.blocks.emplace_back(
        Line{fmt::format("About {} ({} of the heap) is older than the tracking, and is not shown.",
                         ReadableBytes(sites.older_bytes), Share(sites.older_bytes, total_bytes))});
  Table lines{{"About", "Heap", "Samples", "Line, and most of its objects"}, {}};
  for (const Site& line : sites.lines)
    lines.rows.push_back(
        {{BytesFigure(line.bytes), ShareFigure(line.bytes, total_bytes), CountFigure(line.samples)},
         line.at + ": " + line.class_name});
  if (!lines.rows.empty()) section.blocks.emplace_back(lines);
  std::uint64_t samples = 0;
  for (const Site& site : std::span(sites.sites).first(std::min(sites.sites.size(), kSitesShown))) {
    samples += site.samples;
    section.blocks.emplace_back(
        Heading{fmt::format("About {} of {} at {} ({}); {}", ReadableBytes(site.bytes), site.class_name,
                            site.at, Counted(site.samples, "sample", "samples"), AgesText(site))});
    // The calls within the JDK, and then a few of the callers.
    const auto lead = std::ranges::find(site.stack, site.at, FrameText) - site.stack.begin();
    const std::size_t shown = std::min(site.stack.size(), static_cast<std::size_t>(lead) + kFramesShown);
    for (std::size_t i = 0; i < shown; ++i)
      section.blocks.emplace_back(Line{"at " + FrameText(site.stack[i]), 2});
    if (shown < site.stack.size())
      section.blocks.emplace_back(StackOf(site, fmt::format("All {} frames", site.stack.size())));
  }
  if (samples < sites.samples)
    section.blocks.emplace_back(
        Heading{Counted(sites.samples - samples, "sample has", "samples have") + " other stacks"});
  return section;
}

}  // namespace heapcensus
