#include "findings/origins.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/java_names.h"
#include "base/text.h"
#include "report/phrases.h"
#include "request/grammar.h"

namespace heapcensus {
namespace {

std::string LeadingFrame(const SharedStack& stack) {
  if (stack.empty()) return "the JVM itself";
  const auto own = std::ranges::find_if(stack, [](const auto& frame) { return !IsJdkName(frame->method); });
  return FrameText(**(own == stack.end() ? stack.begin() : own));
}

template <class Key>
Key Heaviest(const std::map<Key, double>& bytes) {
  return std::ranges::max_element(bytes, {}, [](const auto& each) { return each.second; })->first;
}

}  // namespace

Origins::Origins(const Query& query, std::vector<Node>& subjects, const Marks& marks) : query_(query) {
  if (!query.tracking) return;
  const std::vector<AllocationSample>& all = query.tracking->samples;
  const std::size_t first = subjects.size() - all.size();
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (const Node node = subjects.at(first + i); node != kNoNode && marks.live.Contains(node))
      samples_[node] = &all[i];
  }
  subjects.resize(first);
}

std::vector<Node> Origins::Nodes() const {
  std::vector<Node> nodes;
  nodes.reserve(samples_.size());
  for (const auto& [node, sample] : samples_) nodes.push_back(node);
  return nodes;
}

std::optional<TrackingState> Origins::State() const {
  if (!query_.tracking) return std::nullopt;
  TrackingState state = query_.tracking->state;
  state.samples = samples_.size();
  return state;
}

std::optional<Allocated> Origins::Of(const LiveObjects& live, const std::vector<Node>& tracked,
                                     std::uint64_t bytes) const {
  constexpr std::size_t kSitesListed = 3;
  return query_.tracking ? std::optional(Sum(live, tracked, bytes, false, kSitesListed)) : std::nullopt;
}

Allocated Origins::OfHeap(const LiveObjects& live) const {
  const Request& request = query_.request;
  return Sum(live, Nodes(), live.total.bytes, true,
             request.top == 0 || IsDrawn(FormatOf(request)) ? samples_.size() : request.top);
}

Allocated Origins::Sum(const LiveObjects& live, const std::vector<Node>& tracked, std::uint64_t bytes,
                       bool by_stack, std::size_t listed) const {
  struct Group {
    double bytes = 0;
    std::vector<Node> nodes;
  };
  std::map<const SharedStack*, std::string> leads;
  std::map<std::pair<std::string, const SharedStack*>, Group> groups;
  double total = 0;
  double variance = 0;
  for (const Node node : tracked) {
    const AllocationSample& sample = *samples_.at(node);
    std::string& lead = leads[sample.stack.get()];
    if (lead.empty()) lead = LeadingFrame(*sample.stack);
    Group& group = by_stack ? groups[{live.ClassName(node), sample.stack.get()}] : groups[{lead, nullptr}];
    group.bytes += sample.bytes;
    group.nodes.push_back(node);
    total += sample.bytes;
    variance += sample.bytes * sample.bytes;
  }
  std::vector<Group*> ranked;
  ranked.reserve(groups.size());
  for (auto& [key, group] : groups) ranked.push_back(&group);
  std::ranges::stable_sort(ranked, std::greater(), &Group::bytes);

  Allocated allocated{"", static_cast<std::uint64_t>(total), tracked.size(), 0, {}};
  // A frame takes about a quarter of the memory of a row.
  std::size_t frames_left = 4 * std::min<std::uint64_t>(query_.max_rows, by_stack ? 12'000 : 200);
  for (std::size_t i = 0; i < std::min(ranked.size(), listed) && frames_left > 0; ++i)
    allocated.sites.push_back(SiteOf(live, ranked[i]->nodes, frames_left));

  // Three standard deviations, and as many gaps between samples.
  const TrackingState& state = query_.tracking->state;
  const double chance =
      3 * (std::sqrt(variance) + static_cast<double>(state.interval_bytes * state.thinning));
  if (!state.from_launch && static_cast<double>(bytes) > total + chance)
    allocated.older_bytes = bytes - allocated.bytes;
  allocated.summary = Summary(allocated, bytes);
  return allocated;
}

Site Origins::SiteOf(const LiveObjects& live, const std::vector<Node>& nodes,
                     std::size_t& frames_left) const {
  std::map<const SharedStack*, double> stacks;
  std::map<std::string, double> classes;
  Site site;
  site.samples = nodes.size();
  site.newest_ms = ~std::uint64_t{0};
  double bytes = 0;
  for (const Node node : nodes) {
    const AllocationSample& sample = *samples_.at(node);
    stacks[sample.stack.get()] += sample.bytes;
    classes[live.ClassName(node)] += sample.bytes;
    bytes += sample.bytes;
    const auto age =
        static_cast<std::uint64_t>(std::max(0.0, Millis(query_.tracking->time - sample.time).count()));
    site.oldest_ms = std::max(site.oldest_ms, age);
    site.newest_ms = std::min(site.newest_ms, age);
  }
  site.bytes = static_cast<std::uint64_t>(bytes);
  site.class_name = Heaviest(classes);
  // At a steady rate, a gap of five times the mean comes once in 150.
  site.is_arriving =
      site.samples > 2 && site.newest_ms * (site.samples - 1) < 5 * (site.oldest_ms - site.newest_ms);
  const SharedStack& stack = *Heaviest(stacks);
  site.at = LeadingFrame(stack);
  for (const auto& frame : stack) site.stack.push_back(*frame);
  frames_left -= std::min(frames_left, stack.size() + 1);
  return site;
}

std::string Origins::Summary(const Allocated& allocated, std::uint64_t bytes) const {
  const std::string since =
      "the tracking, which began " + AgeText(query_.tracking->state.running_ms) + " ago";
  if (allocated.sites.empty())
    return allocated.older_bytes > 0
               ? fmt::format("No sample lies in it, so nearly all of it is older than {}.", since)
               : "No sample lies in it; it is too small to tell where it was allocated.";
  std::string text;
  if (allocated.older_bytes > 0)
    text =
        fmt::format("About {}% is older than {}. Of the rest, ", allocated.older_bytes * 100 / bytes, since);
  for (const Site& site : allocated.sites) {
    const bool is_first = &site == allocated.sites.data();
    if (!is_first && (site.bytes * 10 < allocated.bytes || site.at == allocated.sites[0].at)) break;
    text += fmt::format(
        "{}{}% {}at {} ({}); {}.", is_first ? "" : " ",
        site.bytes * 100 / std::max<std::uint64_t>(allocated.bytes, 1), is_first ? "allocated " : "", site.at,
        fmt::format("{} of {}", Grouped(site.samples), Counted(allocated.samples, "sample", "samples")),
        AgesText(site));
  }
  return text;
}

}  // namespace heapcensus
