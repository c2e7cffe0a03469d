#include "analysis/leaks/accumulation.h"

#include <algorithm>

#include "base/java_names.h"

namespace heapcensus {
namespace {

using Id = RetainerTree::Id;

constexpr std::uint64_t kFewObjects = 64;

class Descent {
 public:
  Descent(const RetainerTree& tree, const Labels& labels, double share)
      : tree_(tree), labels_(labels), share_(share) {
    for (const Id id : Heavy(RetainerTree::kTop)) Visit(id);
  }

  const std::vector<AccumulationPoint>& points() const { return points_; }

 private:
  bool IsHeavy(std::uint64_t bytes) const {
    return static_cast<double>(bytes) >
           share_ * static_cast<double>(tree_[RetainerTree::kTop].retained.bytes);
  }
  bool Alike(Id a, Id b) const {
    return tree_.TypeOf(a) == tree_.TypeOf(b) && tree_.LinkOf(a) == tree_.LinkOf(b);
  }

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
      repeats += tree_.TypeOf(at) == tree_.TypeOf(id) ? 1 : 0;
    }
    return repeats == 4;
  }

  /// Whether `child` is where `id` spreads its memory over many like objects.
  bool FansOut(Id id, Id child) const {
    // Classes, loaders and stacks only lead to a leak.
    if (tree_[id].is_class || tree_[id].is_loader ||
        labels_.links[tree_.LinkOf(child)].kind == LinkKind::kLocal)
      return false;
    // A thread's variables are no collection to the application.
    if (labels_.types[tree_[child].class_name].name == kThreadLocalEntry) return false;
    // What several of an object's fields share is a suspect of its own, with each of those fields named.
    if (tree_.LinkOf(child) == 0 && !IsJdkName(labels_.types[tree_[id].class_name].name)) return false;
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
    // Many objects of the application's own class say more than anything that they hold. So do shared ones,
    // unless they are a collection's nodes.
    const std::string& name = labels_.types[group.class_name].name;
    const bool shared =
        tree_.LinkOf(id) == 0 && !IsNestedName(name) && !name.ends_with("Thread") && !group.is_class;
    const bool says_enough =
        group.own.count > kFewObjects && !group.is_thread && !group.is_loader && (shared || !IsJdkName(name));
    const bool has_variables = name == kThreadLocalEntry && !onward.empty();
    // A collection is one thing where its table does not retain all of it, as when its entries are linked
    // too, or while it moves them to a new table.
    const bool is_whole =
        single && labels_.types[group.class_name].role == Role::kCollection &&
        (onward.size() > 1 ||
         (group.retained.bytes - onward_bytes) * 2000 > group.retained.bytes + (1 << 20)) &&
        std::ranges::all_of(onward,
                            [&](Id child) {
                              return IsArrayName(labels_.types[tree_[child].class_name].name) ||
                                     labels_.types[tree_[child].class_name].role == Role::kPart;
                            }) &&
        name.find("ThreadLocal") == std::string::npos;
    if (StartsChain(id) || says_enough || is_whole ||
        (!single && !has_variables && onward_bytes * 10 < group.retained.bytes * 7)) {
      onward.clear();
      onward_bytes = 0;
    }
    for (const Id child : onward) Visit(child);
    const std::uint64_t left = group.retained.bytes - onward_bytes;
    if (IsHeavy(left) && (single || onward.empty())) points_.push_back({{id}, left});
  }

  const RetainerTree& tree_;
  const Labels& labels_;
  double share_;
  std::vector<AccumulationPoint> points_;
};

}  // namespace

std::vector<AccumulationPoint> FindAccumulationPoints(const RetainerTree& tree, const Labels& labels,
                                                      double share) {
  return Descent(tree, labels, share).points();
}

}  // namespace heapcensus
