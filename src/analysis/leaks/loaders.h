#pragma once

#include <map>
#include <numeric>

#include "analysis/classes/retained.h"
#include "analysis/traversal/live_heap.h"
#include "heapcensus/holders.h"

namespace heapcensus {

/// The live class loaders. As a grouping for RetainedBytes, it puts with each loader its own object, its
/// Class objects and their instances: any one of them keeps the others alive.
template <HeapGraph Heap>
class LoaderTable {
 public:
  explicit LoaderTable(const LiveHeap<Heap>& live)
      : live_(live), loader_of_class_(live.classes.size(), kNoLoader) {
    std::map<Node, ClassId> numbers;
    std::map<std::string_view, std::vector<ClassId>> loaders_by_class_name;
    for (ClassId id = 0; id < live.classes.size(); ++id) {
      const ClassInfo& info = live.classes[id];
      if (!live.IsLive(live.ClassObject(id)) && live.marks.by_class[id].count == 0) continue;
      const auto [number, is_new] = numbers.emplace(info.loader_node, count());
      if (is_new) Add(info);
      LoaderRow& row = rows_[number->second];
      row.count += live.marks.by_class[id].count;
      row.bytes += live.marks.by_class[id].bytes;
      // Nearly all would go with the boot loader, which says nothing.
      if (info.loader_node != kNoNode) loader_of_class_[id] = number->second;
      if (IsArrayName(info.name) || live.ClassObject(id) == kNoNode) continue;
      ++row.classes;
      loaders_by_class_name[info.name].push_back(number->second);
    }
    for (const auto& [name, loaders] : loaders_by_class_name) MarkDuplicates(name, loaders);
  }

  ClassId count() const { return static_cast<ClassId>(rows_.size()); }

  template <class Visit>
  [[gnu::noinline]] void ForEachGroup(Node node, const typename Heap::Object& object, Visit&& visit) const {
    visit(loader_of_class_[object.class_id]);
    if (const ClassId described = live_.Described(node, object); described != live_.kNoClass) {
      visit(loader_of_class_[described]);
    } else if (live_.IsLoader(object.class_id) && loader_of_object_.contains(node)) {
      visit(loader_of_object_.at(node));
    }
  }

  /// The `top` loaders that retain most. `paths_to` is asked for those that could be unloaded.
  Loaders Finish(const std::vector<std::uint64_t>& retained, std::uint32_t top,
                 const std::function<std::vector<RootPath>(const std::vector<Node>&)>& paths_to) const {
    std::vector<ClassId> order(count());
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](ClassId a, ClassId b) {
      return std::tie(retained[b], rows_[b].bytes, rows_[a].name) <
             std::tie(retained[a], rows_[a].bytes, rows_[b].name);
    });
    if (top != 0 && order.size() > top) order.resize(top);
    Loaders loaders{count(), {}};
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

 private:
  static constexpr ClassId kNoLoader = std::numeric_limits<ClassId>::max();
  static constexpr std::size_t kDuplicatesNamed = 10;

  void Add(const ClassInfo& info) {
    const Node object = live_.IsLive(info.loader_object) ? info.loader_object : kNoNode;
    if (object != kNoNode) loader_of_object_[object] = count();
    objects_.push_back(info.of_jdk_loader ? kNoNode : object);
    if (info.loader_node == kNoNode) boot_ = count();
    LoaderRow& row = rows_.emplace_back();
    row.name = info.loader;
    if (object != kNoNode) row.class_name = live_.classes[live_.heap.Read(object).class_id].name;
  }

  void MarkDuplicates(std::string_view name, std::vector<ClassId> loaders) {
    std::sort(loaders.begin(), loaders.end());
    loaders.erase(std::unique(loaders.begin(), loaders.end()), loaders.end());
    if (loaders.size() < 2) return;
    for (const ClassId number : loaders) {
      if (++rows_[number].duplicate_classes <= kDuplicatesNamed) rows_[number].duplicates.emplace_back(name);
    }
  }

  const LiveHeap<Heap>& live_;
  std::vector<ClassId> loader_of_class_;
  std::unordered_map<Node, ClassId> loader_of_object_;
  std::vector<LoaderRow> rows_;
  std::vector<Node> objects_;  // Of those that could be unloaded.
  ClassId boot_ = kNoLoader;
};

}  // namespace heapcensus
