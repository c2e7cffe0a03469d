#include "report/stacks.h"

#include <algorithm>
#include <cstddef>
#include <span>

#include "report/phrases.h"

namespace heapcensus {
namespace {

using OnStack = std::function<void(const std::vector<StackLine>&, std::uint64_t)>;

void VisitRetainers(const Retainer& node, std::vector<StackLine>& stack, const OnStack& visit) {
  std::uint64_t own_bytes = node.bytes;
  for (const Retainer& child : node.children) own_bytes -= std::min(own_bytes, child.bytes);
  if (own_bytes > 0) visit(stack.empty() ? std::vector<StackLine>{{"(small objects)"}} : stack, own_bytes);
  for (const Retainer& child : node.children) {
    stack.push_back({child.field.empty() ? child.name : child.field + ": " + child.name});
    VisitRetainers(child, stack, visit);
    stack.pop_back();
  }
}

void VisitSites(const Allocated& sites, const OnStack& visit) {
  std::uint64_t rest = sites.bytes;
  std::uint64_t samples = 0;
  for (const Site& site : sites.sites) {
    std::vector<StackLine> stack;
    for (auto frame = site.stack.rbegin(); frame != site.stack.rend(); ++frame)
      stack.push_back({FrameText(*frame), &*frame});
    stack.push_back({site.class_name});
    visit(stack, site.bytes);
    rest -= std::min(rest, site.bytes);
    samples += site.samples;
  }
  if (samples < sites.samples) visit({{"(other stacks)"}}, rest);
}

void SortBranches(Retainer& node) {
  std::ranges::stable_sort(node.children, std::greater(), &Retainer::bytes);
  for (Retainer& child : node.children) SortBranches(child);
}

}  // namespace

void ForEachStack(const Census& census, const OnStack& visit) {
  if (census.sites) return VisitSites(*census.sites, visit);
  std::vector<StackLine> stack;
  if (census.retainers) return VisitRetainers(*census.retainers, stack, visit);
  std::uint64_t rest = census.totals.bytes;
  for (const ClassRow& row : census.classes) {
    visit({{ClassLabel(row.name, row.loader)}}, row.bytes);
    rest -= std::min(rest, row.bytes);
  }
  if (rest > 0) visit({{"(other classes)"}}, rest);
}

Retainer TreeOfSites(const Allocated& sites) {
  // A browser nests only about 500 elements, and a level takes two.
  constexpr std::size_t kMostLevels = 200;
  Retainer top{"", "all tracked live objects", 0, 0, {}};
  VisitSites(sites, [&](const std::vector<StackLine>& stack, std::uint64_t bytes) {
    Retainer* node = &top;
    top.bytes += bytes;
    for (const StackLine& line : std::span(stack).last(std::min(stack.size(), kMostLevels))) {
      const auto child = std::ranges::find(node->children, line.text, &Retainer::name);
      node = child != node->children.end() ? &*child
                                           : &node->children.emplace_back(Retainer{"", line.text, 0, 0, {}});
      node->bytes += bytes;
    }
  });
  SortBranches(top);
  return top;
}

}  // namespace heapcensus
