#include "analysis/leaks/classics.h"

#include <algorithm>
#include <cstddef>
#include <deque>
#include <map>
#include <set>
#include <string_view>

#include "analysis/objects/collections.h"
#include "analysis/paths/route.h"
#include "base/java_names.h"

namespace heapcensus {
namespace {

constexpr std::string_view kVirtualThread = "java.lang.VirtualThread";

/// The hop to the innermost collection as its user sees it: a map, and not its table. Else the hop that the
/// holder leads to.
std::size_t ContainerHop(const Trail& trail, std::size_t start) {
  const std::vector<Place> places = PlacesOf(trail.hops);
  for (std::size_t at = trail.hops.size(); at-- > start;) {
    const bool holds_rest = at + 1 == places.size() || places[at + 1] != Place::kOutside;
    if (trail.hops[at].type.role != Role::kPlain && places[at] != Place::kInner && holds_rest) return at;
  }
  return start;
}

/// What an executor was given, without the JDK's wrappers.
Node InnermostTask(const LiveHeap& live, Node task) {
  for (const std::string_view field : {"callable", "task", "runnable"}) {
    if (const Node inner = live.Follow(task, field); inner != kNoNode && IsJdkName(live.ClassName(task)))
      task = inner;
  }
  return task;
}

std::optional<bool> IsCancelled(const LiveHeap& live, Node task) {
  constexpr std::int64_t kFutureCancelled = 4;
  constexpr std::int64_t kTimerTaskCancelled = 3;
  const std::optional<std::int64_t> state = live.Number(task, "state");
  if (state && live.IsA(task, "java.util.concurrent.FutureTask")) return state >= kFutureCancelled;
  if (state && live.IsA(task, "java.util.TimerTask")) return state == kTimerTaskCancelled;
  return std::nullopt;
}

/// The last reference on a short strong path from an entry's value to its key.
std::optional<std::pair<Type, Link>> WayToKey(LiveHeap& live, Node entry) {
  constexpr std::size_t kMostObjects = 2000;
  const Node key = live.Follow(entry, "referent");
  const Node value = live.Follow(entry, "value");
  if (key == kNoNode || value == kNoNode) return std::nullopt;
  if (key == value) return std::pair(Type{}, Link{});
  using Way = std::pair<Node, Edge>;
  std::map<Node, Way> last_field{{value, {kNoNode, {}}}};
  for (std::deque<Node> waiting{value}; !waiting.empty() && !last_field.contains(key); waiting.pop_front()) {
    const Node from = waiting.front();
    if (live.IsClassObject(from) || live.BytesOf(from) > kMostObjects * 8) continue;
    const bool is_own = !IsJdkName(live.ClassName(from)) || last_field[from].first == kNoNode;
    live.ForEachEdge(from, [&](Node to, Edge edge) {
      if ((edge.kind != EdgeKind::kField && edge.kind != EdgeKind::kElement) ||
          (last_field.size() > kMostObjects && to != key))
        return;
      if (last_field.emplace(to, is_own && edge.kind == EdgeKind::kField ? Way(from, edge) : last_field[from])
              .second)
        waiting.push_back(to);
    });
  }
  if (!last_field.contains(key)) return std::nullopt;
  const auto [from, edge] = last_field[key];
  if (from == kNoNode) return std::pair(Type{}, Link{});
  return std::pair(Type{live.ClassName(from)}, live.labels.links[live.EdgeLabel(from, edge, key)]);
}

/// On each of the holder's paths, the last object that is such an instance.
std::vector<Node> PassedInstances(const LiveHeap& live, const Holder& holder, std::string_view class_name) {
  std::vector<Node> passed;
  for (const auto& [trail, at] : holder.trails) {
    const auto found = std::find_if(trail.nodes.rbegin(), trail.nodes.rend(),
                                    [&](Node node) { return live.IsA(node, class_name); });
    if (found != trail.nodes.rend()) {
      passed.push_back(*found);
    } else if (live.IsA(trail.thread, class_name)) {
      passed.push_back(trail.thread);
    }
  }
  return passed;
}

}  // namespace

ContainerFacts ContainerOf(const LiveHeap& live, const Holder& holder, std::uint64_t members) {
  ContainerFacts container;
  std::set<Node> targets;
  std::set<Node> nodes;
  for (const auto& [trail, start] : holder.trails) {
    const std::size_t at = ContainerHop(trail, start);
    if (nodes.empty()) container.type = trail.hops[at].type;
    if (nodes.empty() && at > start && trail.hops[at].link.kind == LinkKind::kField &&
        trail.hops[at - 1].type.role == Role::kPlain)
      container.through = {trail.hops[at - 1].type, trail.hops[at].link};
    targets.insert(trail.nodes.back());
    nodes.insert(trail.nodes[at]);
  }
  container.nodes.assign(nodes.begin(), nodes.end());
  const bool all_known = targets.size() >= members || (nodes.size() == 1 && targets.size() > 1);
  if (all_known || nodes.size() == targets.size()) container.count = all_known ? nodes.size() : members;
  if (container.type.role == Role::kPlain) return container;

  for (const Node node : all_known ? container.nodes : std::vector<Node>()) {
    const std::optional<std::uint64_t> entries = CountEntries(live, node);
    container.entries = entries ? std::optional(container.entries.value_or(0) + *entries) : std::nullopt;
    if (!entries) break;
  }
  std::vector<Node> values;
  for (const Entry& entry : SomeEntries(live, container.nodes[0])) {
    values.push_back(entry.value);
    container.has_keys = container.has_keys || entry.key != kNoNode;
  }
  container.value_class = UsualClass(live, values);
  container.all_of_that_class = std::ranges::all_of(
      values, [&](Node node) { return node == kNoNode || live.ClassName(node) == container.value_class; });
  return container;
}

std::optional<TaskQueue> FindTaskQueue(const LiveHeap& live, const Holder& holder,
                                       const ContainerFacts& container) {
  if (!container.through || container.count != container.nodes.size()) return std::nullopt;
  const auto& [trail, start] = holder.trails[0];
  const Node executor = trail.nodes[ContainerHop(trail, start) - 1];
  const std::string& field = container.through->second.name;
  const bool is_timer = live.IsA(executor, "java.util.Timer") && field == "queue";
  if (!is_timer && !(live.IsA(executor, "java.util.concurrent.ThreadPoolExecutor") && field == "workQueue"))
    return std::nullopt;

  constexpr std::size_t kTasksNamed = 1000;
  TaskQueue queue{container.through->first, "", 0, std::nullopt};
  std::vector<Node> tasks;
  for (const Node node : container.nodes) {
    ForEachEntry(live, node, [&](const Entry& entry) {
      ++queue.tasks;
      if (const std::optional<bool> cancelled = IsCancelled(live, entry.value))
        queue.cancelled = queue.cancelled.value_or(0) + (*cancelled ? 1 : 0);
      if (tasks.size() < kTasksNamed) tasks.push_back(InnermostTask(live, entry.value));
      return true;
    });
  }
  queue.task_class = UsualClass(live, tasks);
  return queue;
}

std::optional<std::pair<Type, Link>> FindKeyCycle(LiveHeap& live, const Holder& holder) {
  constexpr std::size_t kExamined = 20;
  std::vector<Node> entries = PassedInstances(live, holder, "java.util.WeakHashMap$Entry");
  if (const std::vector<Node> maps = PassedInstances(live, holder, "java.util.WeakHashMap");
      entries.empty() && !maps.empty()) {
    for (const Entry& entry : SomeEntries(live, maps[0])) entries.push_back(entry.holder);
  }
  entries.resize(std::min(entries.size(), kExamined));
  std::map<std::pair<Type, Link>, std::size_t> ways;
  for (const Node entry : entries) {
    auto way = WayToKey(live, entry);
    if (way && ++ways[*way] * 2 > entries.size()) return way;
  }
  return std::nullopt;
}

std::optional<VirtualThreads> FindVirtualThreads(const LiveHeap& live, const Holder& holder,
                                                 const ContainerFacts& container, std::uint64_t members) {
  VirtualThreads found;
  std::vector<Node> threads = PassedInstances(live, holder, kVirtualThread);
  if (container.value_class == kVirtualThread) {
    threads.clear();
    for (const Entry& entry : SomeEntries(live, container.nodes[0])) {
      if (live.IsA(entry.value, kVirtualThread)) threads.push_back(entry.value);
    }
    found.count = container.entries;
  } else if (threads.size() * 2 <= holder.trails.size()) {
    return std::nullopt;
  } else if (live.IsA(holder.trails[0].first.nodes.back(), kVirtualThread)) {
    found.count = members;
  }
  std::map<std::string, std::size_t> methods;
  for (const Node thread : threads) {
    found.are_parked = found.are_parked && live.Follow(thread, "carrierThread") == kNoNode;
    const std::vector<StackFrame> frames = live.FramesOf(thread);
    const auto own =
        std::ranges::find_if(frames, [](const StackFrame& frame) { return !IsJdkName(frame.method); });
    if (own != frames.end() && ++methods[own->method] * 2 > threads.size()) found.method = own->method;
  }
  found.all_examined_agree = methods[found.method] == threads.size();
  return found;
}

std::optional<ThreadVariable> FindThreadVariable(const LiveHeap& live, const Holder& holder,
                                                 HolderSearch& search) {
  const std::vector<Node> entries = PassedInstances(live, holder, kThreadLocalEntry);
  if (entries.size() * 2 <= holder.trails.size()) return std::nullopt;
  const Node variable = live.Follow(entries[0], "referent");
  return ThreadVariable{variable == kNoNode ? std::nullopt : std::optional(search.NearestTo(variable))};
}

Finalizers CountFinalizers(const LiveHeap& live) {
  constexpr std::size_t kObjectsNamed = 10'000;
  Finalizers found;
  std::vector<Node> objects;
  live.ForEachInstance(
      [&](ClassId id) { return live.classes[id].name == kFinalizer; },
      [&](Node node) {
        const Node object = live.Follow(node, "referent");
        if (object == kNoNode) return;
        ++found.count;
        found.in_use += live.marks.only_soft.Contains(object) ? 0U : 1U;
        // A reference that is in its queue names a placeholder as its queue.
        found.waiting += live.IsA(live.Follow(node, "queue"), "java.lang.ref.ReferenceQueue$Null") ? 1U : 0U;
        if (objects.size() < kObjectsNamed) objects.push_back(object);
      });
  found.object_class = UsualClass(live, objects);
  return found;
}

}  // namespace heapcensus
