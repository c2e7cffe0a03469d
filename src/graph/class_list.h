#pragma once

#include <fmt/format.h>

#include <functional>
#include <map>
#include <unordered_map>
#include <vector>

#include "base/java_names.h"
#include "graph/heap_graph.h"

namespace heapcensus {

/// Sets `chosen` for each class that extends or implements, at any remove, one that `is_base` accepts.
inline void AddSubtypes(const std::vector<ClassInfo>& classes, const std::function<bool(ClassId)>& is_base,
                        std::vector<bool>& chosen) {
  std::vector<ClassId> waiting;
  for (ClassId id = 0; id < classes.size(); ++id) {
    if (classes[id].key != 0 && is_base(id)) waiting.push_back(id);
  }
  std::unordered_map<std::uint64_t, std::vector<ClassId>> below;
  for (ClassId id = 0; id < classes.size() && !waiting.empty(); ++id) {
    for (const std::uint64_t key : classes[id].supertypes) below[key].push_back(id);
  }
  while (!waiting.empty()) {
    const auto subtypes = below.extract(classes[waiting.back()].key);
    waiting.pop_back();
    for (const ClassId id : subtypes ? subtypes.mapped() : std::vector<ClassId>()) {
      chosen[id] = true;
      waiting.push_back(id);
    }
  }
}

/// Loaders with one label become `label#1`, `label#2`, and so on. The JDK's own keep theirs.
inline std::vector<ClassInfo> WithNumberedLoaders(std::vector<ClassInfo> classes) {
  std::map<std::string, std::map<Node, std::size_t>> numbers;
  for (const ClassInfo& info : classes) {
    if (info.of_jdk_loader) continue;
    auto& loaders = numbers[info.loader];
    loaders.emplace(info.loader_node, loaders.size() + 1);
  }
  for (ClassInfo& info : classes) {
    if (info.of_jdk_loader) continue;
    const auto& loaders = numbers.at(info.loader);
    if (loaders.size() > 1 || IsJdkLoaderLabel(info.loader))
      info.loader += fmt::format("#{}", loaders.at(info.loader_node));
  }
  return classes;
}

template <HeapGraph Heap>
std::vector<ClassInfo> ClassesOf(const Heap& heap) {
  std::vector<ClassInfo> classes;
  classes.reserve(heap.ClassCount());
  for (ClassId id = 0; id < heap.ClassCount(); ++id) classes.push_back(heap.Describe(id));
  return WithNumberedLoaders(std::move(classes));
}

}  // namespace heapcensus
