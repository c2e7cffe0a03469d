#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "analysis/classes/groups.h"
#include "analysis/live_heap.h"
#include "heapcensus/holders.h"

namespace heapcensus {

/// The live class loaders. As groups, it puts with each loader its own object, its Class objects and their
/// instances: any one of them keeps the others alive.
class LoaderTable final : public Groups {
 public:
  explicit LoaderTable(const LiveHeap& live);

  ClassId OfObject(Node node, ClassId id) override;

  /// The `top` loaders that retain most. `paths_to` is asked for those that could be unloaded.
  Loaders Finish(const std::vector<std::uint64_t>& retained, std::uint32_t top,
                 const std::function<std::vector<RootPath>(const std::vector<Node>&)>& paths_to) const;

 private:
  void Add(const ClassInfo& info);
  void MarkDuplicates(std::string_view name, std::vector<ClassId> loaders);

  const LiveHeap& live_;
  std::unordered_map<Node, ClassId> loader_of_object_;
  std::vector<LoaderRow> rows_;
  std::vector<Node> objects_;  // Of those that could be unloaded.
  ClassId boot_ = kNone;
};

}  // namespace heapcensus
