#include "analysis/leaks/loaders.h"

#include <algorithm>
#include <cstddef>
#include <map>
#include <numeric>
#include <tuple>

#include "base/java_names.h"

namespace heapcensus {

LoaderTable::LoaderTable(const LiveHeap& live)
    : Groups(static_cast<ClassId>(live.classes.size())), live_(live) {
  std::map<Node, ClassId> numbers;
  std::map<std::string_view, std::vector<ClassId>> loaders_by_class_name;
  count = 0;
  for (ClassId id = 0; id < live.classes.size(); ++id) {
    const ClassInfo& info = live.classes[id];
    by_class[id] = {kNone, live.IsLoader(id) || info.name == "java.lang.Class"};
    if (!live.IsLive(live.ClassObject(id)) && live.marks.by_class[id].count == 0) continue;
    const auto [number, is_new] = numbers.emplace(info.loader_node, count);
    if (is_new) Add(info);
    LoaderRow& row = rows_[number->second];
    row.count += live.marks.by_class[id].count;
    row.bytes += live.marks.by_class[id].bytes;
    // Nearly all would go with the boot loader, which says nothing.
    if (info.loader_node != kNoNode) by_class[id].group = number->second;
    if (IsArrayName(info.name) || live.ClassObject(id) == kNoNode) continue;
    ++row.classes;
    loaders_by_class_name[info.name].push_back(number->second);
  }
  for (const auto& [name, loaders] : loaders_by_class_name) MarkDuplicates(name, loaders);
}

ClassId LoaderTable::OfObject(Node node, ClassId /*id*/) {
  if (const ClassId described = live_.Described(node); described != LiveHeap::kNoClass)
    return by_class[described].group;
  const auto found = loader_of_object_.find(node);
  return found == loader_of_object_.end() ? kNone : found->second;
}

Loaders LoaderTable::Finish(
    const std::vector<std::uint64_t>& retained, std::uint32_t top,
    const std::function<std::vector<RootPath>(const std::vector<Node>&)>& paths_to) const {
  std::vector<ClassId> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](ClassId a, ClassId b) {
    return std::tie(retained[b], rows_[b].bytes, rows_[a].name) <
           std::tie(retained[a], rows_[a].bytes, rows_[b].name);
  });
  if (top != 0 && order.size() > top) order.resize(top);

  Loaders loaders{count, {}};
  std::vector<Node> unloadable;
  for (const ClassId number : order) {
    if (objects_[number] != kNoNode) unloadable.push_back(objects_[number]);
  }
  const std::vector<RootPath> paths = unloadable.empty() ? std::vector<RootPath>() : paths_to(unloadable);
  auto path = paths.begin();
  for (const ClassId number : order) {
    LoaderRow& row = loaders.rows.emplace_back(rows_[number]);
    if (number != boot_) row.retained_bytes = retained[number];
    if (objects_[number] != kNoNode) row.path = *path++;
  }
  return loaders;
}

void LoaderTable::Add(const ClassInfo& info) {
  const Node object = live_.IsLive(info.loader_object) ? info.loader_object : kNoNode;
  if (object != kNoNode) loader_of_object_[object] = count;
  objects_.push_back(info.of_jdk_loader ? kNoNode : object);
  if (info.loader_node == kNoNode) boot_ = count;
  LoaderRow& row = rows_.emplace_back();
  row.name = info.loader;
  row.class_name = live_.ClassName(object);
  ++count;
}

void LoaderTable::MarkDuplicates(std::string_view name, std::vector<ClassId> loaders) {
  constexpr std::size_t kDuplicatesNamed = 10;
  std::sort(loaders.begin(), loaders.end());
  loaders.erase(std::unique(loaders.begin(), loaders.end()), loaders.end());
  if (loaders.size() < 2) return;
  for (const ClassId number : loaders) {
    if (++rows_[number].duplicate_classes <= kDuplicatesNamed) rows_[number].duplicates.emplace_back(name);
  }
}

}  // namespace heapcensus
