#include "steps/origins.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>
#include <utility>

#include "base/java_names.h"
#include "base/text.h"
#include "report/phrases.h"
#include "request/grammar.h"

namespace heapcensus {
namespace {

/// A constructor only says what was made. Who called it says why.
bool IsOwnLine(const LiveHeap& live, const StackFrame& frame) {
  return live.IsOwn(PackageOf(frame.method)) && !frame.method.ends_with(".<init>");
}

std::string LeadingFrame(const LiveHeap& live, const SharedStack& stack) {
  if (stack.empty()) return "the JVM itself";
  auto own = std::ranges::find_if(stack, [&](const auto& frame) { return IsOwnLine(live, *frame); });
  if (own == stack.end())
    own = std::ranges::find_if(stack, [](const auto& frame) {
      return !IsJdkName(frame->method) && !frame->method.ends_with(".<init>");
    });
  return FrameText(**(own == stack.end() ? stack.begin() : own));
}

/// Gives each stack the deepest of the user's lines that a good part of the bytes pass through, so that many
/// small leaves count for their caller.
std::map<const SharedStack*, std::string> SharedLines(const LiveHeap& live,
                                                      std::map<const SharedStack*, double> left) {
  constexpr double kGoodPart = 0.3;
  std::map<const SharedStack*, std::string> lines;
  for (int round = 0; round < 3; ++round) {
    std::map<const StackFrame*, double> through;
    double all = 0;
    for (const auto& [stack, bytes] : left) {
      all += bytes;
      std::set<const StackFrame*> seen;
      for (const auto& frame : *stack)
        through[frame.get()] += IsOwnLine(live, *frame) && seen.insert(frame.get()).second ? bytes : 0;
    }
    std::map<const StackFrame*, double> first;
    const auto deepest = [&](const SharedStack& stack) {
      const auto line = std::ranges::find_if(
          stack, [&](const auto& frame) { return through[frame.get()] > all * kGoodPart; });
      return line == stack.end() ? nullptr : line->get();
    };
    for (const auto& [stack, bytes] : left) first[deepest(*stack)] += bytes;
    // What is left over for a caller of those lines gets a round of its own.
    std::erase_if(left, [&](const auto& each) {
      const StackFrame* line = deepest(*each.first);
      if (line == nullptr || first[line] < through[line] / 2 || first[line] <= all * kGoodPart) return false;
      lines[each.first] = FrameText(*line);
      return true;
    });
  }
  for (const auto& [stack, bytes] : left) lines.try_emplace(stack, LeadingFrame(live, *stack));
  return lines;
}

std::string DisagreementText(std::uint64_t estimate, std::uint64_t bytes, const std::string& name) {
  return fmt::format(
      "the allocation sites may mislead: their samples stand for {} of {}, where {} is live. The JVM's "
      "sampler has missed or favoured some allocations; a smaller value for track helps",
      ReadableBytes(estimate), name, ReadableBytes(bytes));
}

/// The line is often in a helper, so its caller comes too if that is in another class of the program.
std::string CallerText(const Site& site) {
  const auto line = std::ranges::find(site.stack, site.at, FrameText);
  const bool has_caller = line != site.stack.end() && line + 1 != site.stack.end() &&
                          !IsJdkName(line[1].method) && !line[1].file.empty() &&
                          PackageOf(line[1].method) != PackageOf(line->method);
  return has_caller ? ", called from " + FrameText(line[1]) : "";
}

template <class Key>
Key Heaviest(const std::map<Key, double>& bytes) {
  return std::ranges::max_element(bytes, {}, [](const auto& each) { return each.second; })->first;
}

}  // namespace

Origins::Origins(const Task& task, std::vector<Node>& subjects, const Marks& marks) : task_(task) {
  if (!task.tracking) return;
  const std::vector<AllocationSample>& all = task.tracking->samples;
  const std::size_t first = subjects.size() - all.size();
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (const Node node = subjects.at(first + i); node != kNoNode && marks.live.Contains(node))
      samples_[node] = all[i];
  }
  subjects.resize(first);
}

void Origins::Calibrate(const LiveHeap& live) {
  constexpr std::uint64_t kFewestSamples = 30;
  struct Size {
    double live_bytes = 0;
    double estimate = 0;
    std::uint64_t samples = 0;
  };
  if (!task_.tracking) return;
  std::array<Size, 65> sizes{};
  const auto size_of = [&](Node node) -> Size& {
    return sizes.at(static_cast<std::size_t>(std::bit_width(live.BytesOf(node))));
  };
  Pacer pacer(live.supervisor);
  live.marks.live.ForEach([&](Node node) {
    pacer.Step();
    size_of(node).live_bytes += static_cast<double>(live.BytesOf(node));
  });
  double total = 0;
  double variance = 0;
  for (const auto& [node, sample] : samples_) {
    size_of(node).estimate += sample.bytes;
    ++size_of(node).samples;
    total += sample.bytes;
    variance += sample.bytes * sample.bytes;
  }
  if (Disagrees(total, variance, live.total.bytes))
    warning_ = DisagreementText(static_cast<std::uint64_t>(total), live.total.bytes, "the heap");
  // What the samples lack may be older than the tracking, unless that began with the JVM.
  for (auto& [node, sample] : samples_) {
    const Size& size = size_of(node);
    if (size.samples >= kFewestSamples &&
        (size.estimate > size.live_bytes || task_.tracking->state.from_launch))
      sample.bytes *= size.live_bytes / size.estimate;
  }
}

bool Origins::Disagrees(double estimate, double variance, std::uint64_t bytes) const {
  // The JVM allocates this much before any agent can watch.
  constexpr double kStartBytes = 4 << 20;
  const TrackingState& state = task_.tracking->state;
  const auto gap = static_cast<double>(state.interval_bytes * state.thinning);
  const auto known = static_cast<double>(bytes);
  const double allowed =
      known / 5 + 4 * std::sqrt(std::max(std::min(variance, estimate * known / 4), known * gap)) + 3 * gap;
  return estimate > known + allowed || (state.from_launch && estimate + allowed + kStartBytes < known);
}

std::vector<std::string> Origins::Warnings(const Census& census) const {
  if (warning_) return {*warning_};
  std::vector<std::string> warnings;
  const auto check = [&](const std::optional<Allocated>& allocated, std::uint64_t bytes,
                         const std::string& name) {
    if (!allocated || !warnings.empty()) return;
    const auto estimate = static_cast<double>(allocated->bytes);
    if (Disagrees(estimate,
                  estimate * estimate / static_cast<double>(std::max<std::uint64_t>(allocated->samples, 1)),
                  bytes))
      warnings.push_back(DisagreementText(allocated->bytes, bytes, name));
  };
  for (const Suspect& suspect : census.suspects.value_or(std::vector<Suspect>()))
    check(suspect.allocated, suspect.retained_bytes, suspect.owner);
  for (const ObjectRow& object : census.objects.value_or(std::vector<ObjectRow>()))
    check(object.allocated, object.retained_bytes, "one " + object.name);
  for (const HeldPath& path : census.paths.value_or(Paths{}).paths)
    check(path.allocated, path.bytes, "a path to " + census.paths->class_name);
  return warnings;
}

std::vector<Node> Origins::Nodes() const {
  std::vector<Node> nodes;
  nodes.reserve(samples_.size());
  for (const auto& [node, sample] : samples_) nodes.push_back(node);
  return nodes;
}

std::optional<TrackingState> Origins::State() const {
  if (!task_.tracking) return std::nullopt;
  TrackingState state = task_.tracking->state;
  state.samples = samples_.size();
  return state;
}

std::optional<Allocated> Origins::Of(const LiveHeap& live, const std::vector<Node>& tracked,
                                     std::uint64_t bytes) const {
  constexpr std::size_t kSitesListed = 3;
  return task_.tracking ? std::optional(Sum(live, tracked, bytes, By::kSharedLine, kSitesListed))
                        : std::nullopt;
}

Allocated Origins::OfHeap(const LiveHeap& live) const {
  const Request& request = task_.request;
  Allocated all = Sum(live, Nodes(), live.total.bytes, By::kStack,
                      request.top == 0 || IsDrawn(FormatOf(request)) ? samples_.size() : request.top);
  constexpr std::size_t kLinesListed = 15;
  all.lines = Sum(live, Nodes(), live.total.bytes, By::kLine, kLinesListed).sites;
  for (Site& line : all.lines) line.stack.clear();
  return all;
}

Allocated Origins::Sum(const LiveHeap& live, const std::vector<Node>& tracked, std::uint64_t bytes, By by,
                       std::size_t listed) const {
  struct Group {
    double bytes = 0;
    std::vector<Node> nodes;
  };
  std::map<const SharedStack*, double> stacks;
  for (const Node node : tracked) stacks[samples_.at(node).stack.get()] += samples_.at(node).bytes;
  std::map<const SharedStack*, std::string> leads =
      by == By::kSharedLine ? SharedLines(live, stacks) : std::map<const SharedStack*, std::string>();
  const bool by_stack = by == By::kStack;
  std::map<std::pair<std::string, const SharedStack*>, Group> groups;
  double total = 0;
  double variance = 0;
  for (const Node node : tracked) {
    const AllocationSample& sample = samples_.at(node);
    std::string& lead = leads[sample.stack.get()];
    if (lead.empty()) lead = LeadingFrame(live, *sample.stack);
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
  std::size_t frames_left = 4 * std::min<std::uint64_t>(task_.max_rows, by_stack ? 12'000 : 200);
  for (std::size_t i = 0; i < std::min(ranked.size(), listed) && frames_left > 0; ++i)
    allocated.sites.emplace_back(SiteOf(live, ranked[i]->nodes, frames_left)).at =
        leads[samples_.at(ranked[i]->nodes[0]).stack.get()];

  // Three standard deviations, and as many gaps between samples.
  const TrackingState& state = task_.tracking->state;
  const double chance =
      3 * (std::sqrt(variance) + static_cast<double>(state.interval_bytes * state.thinning));
  if (!state.from_launch && static_cast<double>(bytes) > total + chance)
    allocated.older_bytes = bytes - allocated.bytes;
  allocated.summary = Summary(allocated, bytes);
  return allocated;
}

Site Origins::SiteOf(const LiveHeap& live, const std::vector<Node>& nodes, std::size_t& frames_left) const {
  std::map<const SharedStack*, double> stacks;
  std::map<std::string, double> classes;
  Site site;
  site.samples = nodes.size();
  site.newest_ms = ~std::uint64_t{0};
  double bytes = 0;
  for (const Node node : nodes) {
    const AllocationSample& sample = samples_.at(node);
    stacks[sample.stack.get()] += sample.bytes;
    classes[live.ClassName(node)] += sample.bytes;
    bytes += sample.bytes;
    const auto age =
        static_cast<std::uint64_t>(std::max(0.0, Millis(task_.tracking->time - sample.time).count()));
    site.oldest_ms = std::max(site.oldest_ms, age);
    site.newest_ms = std::min(site.newest_ms, age);
  }
  site.bytes = static_cast<std::uint64_t>(bytes);
  site.class_name = Heaviest(classes);
  // At a steady rate, a gap of five times the mean comes once in 150.
  site.is_arriving =
      site.samples > 2 && site.newest_ms * (site.samples - 1) < 5 * (site.oldest_ms - site.newest_ms);
  const SharedStack& stack = *Heaviest(stacks);

  for (const auto& frame : stack) site.stack.push_back(*frame);
  frames_left -= std::min(frames_left, stack.size() + 1);
  return site;
}

std::string Origins::Summary(const Allocated& allocated, std::uint64_t bytes) const {
  const std::string since = "the tracking, which began " + AgeText(task_.tracking->state.running_ms) + " ago";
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
        "{}{}% {}at {}{} ({}); {}.", is_first ? "" : " ",
        site.bytes * 100 / std::max<std::uint64_t>(allocated.bytes, 1), is_first ? "allocated " : "", site.at,
        CallerText(site),
        fmt::format("{} of {}", Grouped(site.samples), Counted(allocated.samples, "sample", "samples")),
        AgesText(site));
  }
  return text;
}

}  // namespace heapcensus
