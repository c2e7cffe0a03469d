#include "analysis/suspects.h"

#include <algorithm>

#include "analysis/suspect_summary.h"
#include "base/java_names.h"

namespace heapcensus {
namespace {

using Id = RetainerTree::Id;

constexpr std::uint64_t kFewObjects = 64;
constexpr std::size_t kContentRows = 6;

/// Goes down the tree from every heavy group, for as long as the memory stays together.
class Descent {
 public:
  struct Point {
    std::vector<Id> groups;
    std::uint64_t weight;  ///< What they retain, less the points below them.
  };

  Descent(const RetainerTree& tree, const Labels& labels) : tree_(tree), labels_(labels) {
    for (const Id id : Heavy(RetainerTree::kTop)) Visit(id);
  }

  const std::vector<Point>& points() const { return points_; }

 private:
  bool IsHeavy(std::uint64_t bytes) const { return bytes * 10 > tree_[RetainerTree::kTop].retained.bytes; }
  bool Alike(Id a, Id b) const { return tree_.Type(a) == tree_.Type(b) && tree_.Field(a) == tree_.Field(b); }

  std::vector<Id> Heavy(Id id) const {
    std::vector<Id> heavy;
    for (const Id child : tree_.Children(id)) {
      if (IsHeavy(tree_[child].retained.bytes) && !tree_.IsFlat(child)) heavy.push_back(child);
    }
    return heavy;
  }

  /// A list whose links are of several classes.
  bool StartsChain(Id id) const {
    int repeats = 0;
    for (Id at = id; !tree_.Children(at).empty() && repeats < 4;) {
      at = tree_.Children(at).front();
      if (!IsHeavy(tree_[at].retained.bytes)) break;
      repeats += tree_.Type(at) == tree_.Type(id) ? 1 : 0;
    }
    return repeats == 4;
  }

  /// Whether `child` is where `id` spreads its memory over many like objects.
  bool FansOut(Id id, Id child) const {
    // Classes, loaders and stacks only lead to a leak.
    if (tree_[id].is_class || tree_[id].is_loader || tree_[child].is_local) return false;
    const std::span<const Id> all = tree_.Children(id);
    const bool has_twin = std::any_of(all.begin(), all.end(), [&](Id other) {
      return other != child && Alike(other, child) &&
             tree_[other].retained.bytes * 4 > tree_[child].retained.bytes;
    });
    const std::uint64_t count = tree_[id].own.count;
    return has_twin || tree_[child].own.count > count + std::max<std::uint64_t>(count / 2, 2);
  }

  void Visit(Id id) {
    const RetainerTree::Group& group = tree_[id];
    std::vector<Id> onward = Heavy(id);
    std::erase_if(onward, [&](Id child) { return FansOut(id, child); });
    std::uint64_t onward_bytes = 0;
    for (const Id child : onward) onward_bytes += tree_[child].retained.bytes;
    const bool single = group.own.count == 1;
    // Many objects of the application's own class say more than anything that they hold.
    const bool telling = group.own.count > kFewObjects && !IsJdkName(labels_[group.class_name]);
    if (StartsChain(id) || telling || (!single && onward_bytes * 10 < group.retained.bytes * 7)) {
      onward.clear();
      onward_bytes = 0;
    }
    for (const Id child : onward) Visit(child);
    const std::uint64_t left = group.retained.bytes - onward_bytes;
    if (IsHeavy(left) && (single || onward.empty())) points_.push_back({{id}, left});
  }

  const RetainerTree& tree_;
  const Labels& labels_;
  std::vector<Point> points_;
};

bool SameShape(const RootPath& a, const RootPath& b) {
  return a.root == b.root && a.method == b.method &&
         std::equal(
             a.steps.begin(), a.steps.end(), b.steps.begin(), b.steps.end(),
             [](const PathStep& x, const PathStep& y) { return x.field == y.field && x.name == y.name; });
}

std::vector<Node> SamplesOf(const RetainerTree& tree, const std::vector<Id>& groups) {
  std::vector<Node> samples;
  for (const Id id : groups) samples.insert(samples.end(), tree.Samples(id).begin(), tree.Samples(id).end());
  return samples;
}

bool IsBelow(const RetainerTree& tree, Id low, Id high) {
  while (low > high) low = tree.Parent(low);
  return low == high;
}

/// Eight threads that each leak an eighth of the heap in the same way are one suspect.
std::vector<Descent::Point> Merged(const RetainerTree& tree, const std::vector<Descent::Point>& points,
                                   const PathsOfSamples& paths_of) {
  std::vector<Descent::Point> merged;
  std::vector<RootPath> shapes;
  for (const Descent::Point& point : points) {
    const RootPath shape = paths_of(SamplesOf(tree, point.groups)).paths.at(0).path;
    std::size_t at = 0;
    const auto inside = [&](Id other) { return IsBelow(tree, other, point.groups[0]); };
    while (at < merged.size() &&
           !(SameShape(shapes[at], shape) &&
             std::none_of(merged[at].groups.begin(), merged[at].groups.end(), inside))) {
      ++at;
    }
    if (at == merged.size()) {
      merged.push_back(point);
      shapes.push_back(shape);
    } else {
      merged[at].groups.push_back(point.groups[0]);
      merged[at].weight += point.weight;
    }
  }
  std::stable_sort(merged.begin(), merged.end(), [](auto& a, auto& b) { return a.weight > b.weight; });
  return merged;
}

}  // namespace

std::vector<Suspect> FindSuspects(const RetainerTree& tree, const Labels& labels,
                                  const PathsOfSamples& paths_of) {
  std::vector<Suspect> suspects;
  for (const Descent::Point& point : Merged(tree, Descent(tree, labels).points(), paths_of)) {
    Suspect suspect;
    suspect.name = labels[tree.Type(point.groups[0])];
    for (const Id id : point.groups) {
      suspect.count += tree[id].own.count;
      suspect.retained_bytes += tree[id].retained.bytes;
      suspect.retained_count += tree[id].retained.count;
    }
    const auto [by_class, loaders] = tree.Contents(point.groups);
    for (const auto& [name, tally] : by_class)
      suspect.contents.push_back({labels[name], tally.count, tally.bytes});
    std::sort(suspect.contents.begin(), suspect.contents.end(), [](const ContentRow& a, const ContentRow& b) {
      return std::tie(b.bytes, a.name) < std::tie(a.bytes, b.name);
    });
    suspect.contents.resize(std::min(suspect.contents.size(), kContentRows));
    const Paths paths = paths_of(SamplesOf(tree, point.groups));
    suspect.path = paths.paths.at(0).path;
    const bool one_way = paths.paths[0].bytes * 10 >= paths.bytes * 9;
    const bool is_loader = tree[point.groups[0]].is_loader;
    suspect.summary =
        Summarise(suspect, {tree[RetainerTree::kTop].retained.bytes, one_way, is_loader ? 0 : loaders});
    suspects.push_back(std::move(suspect));
  }
  return suspects;
}

}  // namespace heapcensus
