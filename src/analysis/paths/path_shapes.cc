#include "analysis/paths/path_shapes.h"

#include <algorithm>

#include "base/java_names.h"

namespace heapcensus {
namespace {

constexpr unsigned kLongestLoop = 8;
constexpr unsigned kLongPath = 32;  // From here on, any class may close a loop.
constexpr unsigned kMaxSteps = 64;
constexpr std::size_t kMaxRepeats = 8;

enum Tag : std::uint32_t { kStrong, kSoft, kStart };

}  // namespace

PathShapes::Id PathShapes::Add(const Shape& shape) {
  shapes_.push_back(shape);
  return static_cast<Id>(shapes_.size() - 1);
}

PathShapes::Id PathShapes::Start(Label root, Label method, Label type) {
  const std::uint32_t step = steps_.Number({root, method, type, kStart});
  if (step == step_ends_.size()) step_ends_.push_back(Add({kNone, root, type, method, 0, false}));
  return step_ends_[step];
}

PathShapes::Id PathShapes::Step(Id from, Label field, Label type, bool soft) {
  if (shapes_[from].depth >= kMaxSteps) {
    if (shapes_[from].depth > kMaxSteps) from = shapes_[from].parent;
    field = labels_.Of("(further references)");
  }
  const std::uint32_t step = steps_.Number({from, field, type, soft ? kSoft : kStrong});
  if (step == step_ends_.size()) {
    const Shape before = shapes_[from];
    const Id earlier = Fold(from, field, type, soft || before.soft);
    step_ends_.push_back(
        earlier != kNone
            ? earlier
            : Add({from, field, type, 0, static_cast<std::uint8_t>(before.depth + 1), soft || before.soft}));
  }
  return step_ends_[step];
}

/// A list within a list is no loop, so the JDK's classes and arrays close only loops of one step.
PathShapes::Id PathShapes::Fold(Id from, Label field, Label type, bool soft) {
  const std::string& name = labels_[type];
  const bool generic = IsJdkName(name) || name.ends_with("[]");
  unsigned reach = generic && shapes_[from].depth < kLongPath ? 1 : kLongestLoop;
  std::vector<Label> fields{field};
  for (Id at = from; at != kNone && reach-- > 0 && shapes_[at].soft == soft; at = shapes_[at].parent) {
    if (shapes_[at].type == type) {
      std::vector<Label>& repeats = repeats_[at];
      for (auto it = fields.rbegin(); it != fields.rend() && repeats.size() < kMaxRepeats; ++it) {
        if (std::count(repeats.begin(), repeats.end(), *it) == 0) repeats.push_back(*it);
      }
      return at;
    }
    fields.push_back(shapes_[at].field);
  }
  return kNone;
}

void PathShapes::Count(Id shape, Node thread, std::uint64_t bytes) {
  Held& held = held_[shape];
  held.tally.Add(bytes);
  if (thread != kNoNode) held.bytes_by_thread[thread] += bytes;
}

RootPath PathShapes::Describe(Id id) const {
  RootPath path;
  path.soft = shapes_[id].soft;
  for (Id at = id; at != kNone; at = shapes_[at].parent) {
    const Shape& shape = shapes_[at];
    PathStep step{shape.parent == kNone ? "" : labels_[shape.field], labels_[shape.type], {}};
    if (const auto found = repeats_.find(at); found != repeats_.end()) {
      for (const Label field : found->second) step.repeats.push_back(labels_[field]);
    }
    path.steps.push_back(std::move(step));
    path.root = labels_[shape.field];
    path.method = labels_[shape.method];
  }
  // A static field names its class.
  const std::size_t steps = path.steps.size();
  if (path.root == "static" && steps > 1 && path.steps[steps - 2].field.starts_with("static "))
    path.steps.pop_back();
  std::reverse(path.steps.begin(), path.steps.end());
  return path;
}

Paths PathShapes::Finish(std::uint32_t top, const std::function<std::string(Node)>& thread_name) const {
  Paths paths;
  std::vector<Id> ranked;
  for (const auto& [id, held] : held_) {
    ranked.push_back(id);
    paths.count += held.tally.count;
    paths.bytes += held.tally.bytes;
  }
  paths.path_count = ranked.size();
  std::stable_sort(ranked.begin(), ranked.end(),
                   [&](Id a, Id b) { return held_.at(a).tally.bytes > held_.at(b).tally.bytes; });
  if (top != 0 && ranked.size() > top) ranked.resize(top);
  for (const Id id : ranked) {
    const Held& held = held_.at(id);
    RootPath path = Describe(id);
    std::vector<std::pair<Node, std::uint64_t>> threads(held.bytes_by_thread.begin(),
                                                        held.bytes_by_thread.end());
    std::stable_sort(threads.begin(), threads.end(), [](auto& a, auto& b) { return a.second > b.second; });
    path.thread_count = threads.size();
    for (std::size_t i = 0; i < std::min(threads.size(), kThreadsNamed); ++i) {
      if (std::string name = thread_name(threads[i].first); !name.empty())
        path.threads.push_back(std::move(name));
    }
    paths.paths.push_back({held.tally.count, held.tally.bytes, std::move(path)});
  }
  return paths;
}

}  // namespace heapcensus
