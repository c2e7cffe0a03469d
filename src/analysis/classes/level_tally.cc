#include "analysis/classes/level_tally.h"

namespace heapcensus {

[[gnu::noinline]] void LevelTally::AddUse(std::vector<Use>& uses, const Use& use) { uses.push_back(use); }

std::map<ClassId, ReferringClass> LevelTally::Merge(
    const std::vector<LevelTally>& parts, const std::function<std::string(Node, Edge)>& field_name) {
  std::map<ClassId, ReferringClass> merged;
  for (const LevelTally& part : parts) {
    for (ClassId id = 0; id < part.classes_.size(); ++id) {
      const ByClass& tally = part.classes_[id];
      if (tally.objects.count == 0) continue;
      merged[id].objects += tally.objects;
      merged[id].held_bytes += tally.held_bytes;
      // By name, since a subclass may declare a field that its superclass has too.
      for (const auto& [example, edge, references] : tally.uses) {
        const LinkKind kind = edge.kind == EdgeKind::kStaticField ? LinkKind::kStaticField : LinkKind::kField;
        merged[id].references[edge.kind == EdgeKind::kElement ? Link{LinkKind::kElement}
                                                              : Link{kind, field_name(example, edge)}] +=
            references;
      }
    }
  }
  return merged;
}

}  // namespace heapcensus
