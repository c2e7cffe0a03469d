
#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "analysis/node_map.h"
#include "analysis/objects/collections.h"
#include "analysis/objects/largest_objects.h"
#include "base/java_names.h"
#include "steps/steps.h"
#include "wording/suspect_text.h"

namespace heapcensus {
namespace {

constexpr std::size_t kThreadLocalsNamed = 5;

/// From JDK 19, a platform thread keeps these in a holder.
std::optional<std::int64_t> ThreadField(const LiveHeap& live, Node thread, std::string_view field) {
  const Node holder = live.Follow(thread, "holder");
  return live.Number(holder != kNoNode ? holder : thread, field);
}

ThreadRow Describe(const LiveHeap& live, Node thread, std::uint64_t bytes) {
  const std::optional<std::int64_t> status = ThreadField(live, thread, "threadStatus");
  ThreadRow row{live.ThreadName(thread),
                status ? ThreadStateName(static_cast<std::uint32_t>(*status)) : "",
                ThreadField(live, thread, "daemon") == 1,
                false,
                false,
                live.FramesOf(thread),
                bytes};
  row.id = IdText(live.IdOf(thread));
  row.cut = row.frames.size() > kMaxFrames;
  row.frames.resize(std::min(row.frames.size(), kMaxFrames));
  return row;
}

/// A local variable is known by its method, so it counts for the outermost frame of that.
void AddToFrame(const std::string& method, std::uint64_t bytes, ThreadRow& row) {
  const std::string name = method.empty() ? "(a method that is not known)" : method;
  const auto frame = std::find_if(row.frames.rbegin(), row.frames.rend(),
                                  [&](const StackFrame& each) { return each.method == name; });
  StackFrame& holder = frame != row.frames.rend()
                           ? *frame
                           : row.frames.emplace_back(StackFrame{name, "", std::nullopt, false});
  holder.retained_bytes = holder.retained_bytes.value_or(0) + bytes;
}

}  // namespace

Update ThreadSizesStep(const StepInput& in) {
  LiveHeap& live = in.live;
  NodeSet is_thread = live.NewSet();
  for (const Root& root : live.Roots()) {
    if (root.kind == RootKind::kThread) is_thread.Insert(root.node);
  }
  for (const SideEdges::Entry& local : live.Stacks()) is_thread.Insert(local.from);
  const auto threads = Largest(live, ObjectsListed(in.request),
                               [&](Node node, Node /*dominator*/) { return is_thread.Contains(node); });

  NodeMap<std::pair<Node, std::uint64_t>> sizes;  // With the dominator.
  std::vector<std::vector<Entry>> variables(threads.size());
  for (std::size_t place = 0; place < threads.size(); ++place) {
    live.Stacks().ForEachFrom(threads[place].second, [&](Node to, Edge /*edge*/) { sizes[to] = {}; });
    for (const char* field : {"threadLocals", "inheritableThreadLocals"}) {
      const Node map = live.Follow(threads[place].second, field);
      for (const Entry& entry : map == kNoNode ? std::vector<Entry>() : SomeEntries(live, map))
        sizes[variables[place].emplace_back(entry).holder] = {};
    }
  }
  live.ForEachRetained([&](Node node, Node dominator, std::uint64_t bytes) {
    if (auto* size = sizes.Find(node)) *size = {dominator, bytes};
    return false;
  });

  std::vector<Node> keys;
  for (std::vector<Entry>& entries : variables) {
    std::ranges::stable_sort(entries, std::greater(),
                             [&](const Entry& entry) { return sizes[entry.holder].second; });
    entries.resize(std::min(entries.size(), kThreadLocalsNamed));
    for (const Entry& entry : entries) keys.push_back(entry.key);
  }
  std::erase(keys, kNoNode);
  HolderSearch holders(live, live.PathsTo(keys));
  std::map<Node, std::string> owners{{kNoNode, "a ThreadLocal that is no longer in use"}};
  std::vector<ThreadRow> rows;
  for (const auto& [bytes, thread] : threads) {
    ThreadRow row = Describe(live, thread, bytes);
    live.Stacks().ForEachFrom(thread, [&, owner = thread](Node to, Edge edge) {
      if (sizes[to].first == owner) AddToFrame(live.FieldName(owner, edge), sizes[to].second, row);
    });
    for (const Entry& entry : variables[rows.size()]) {
      if (!owners.contains(entry.key)) owners[entry.key] = NameOf(holders.NearestTo(entry.key));
      row.thread_locals.push_back(
          {owners[entry.key], live.ClassName(entry.value), sizes[entry.holder].second});
    }
    rows.push_back(std::move(row));
  }
  return [rows](Findings& findings) { findings.threads = rows; };
}

}  // namespace heapcensus
