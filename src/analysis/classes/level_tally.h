#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "analysis/classes/holding_roots.h"
#include "graph/heap_graph.h"

namespace heapcensus {

/// The objects of one class in a referrer level.
struct ReferringClass {
  Tally objects;
  std::uint64_t held_bytes = 0;  ///< Of the instances that they lead to. Each counts for one of its holders.

  std::map<Link, std::uint64_t> references;
};

struct ReferrersFound {
  struct Level {
    std::map<ClassId, ReferringClass> classes;
    std::vector<HoldingRoot> roots;
  };

  std::vector<HoldingRoot> roots;
  std::vector<Level> levels;
  bool is_weighed = false;
};

/// Collects one thread's part of a referrer level, by class and field.
class LevelTally {
 public:
  explicit LevelTally(ClassId class_count) : classes_(class_count) {}

  void AddObject(ClassId id, std::uint64_t bytes, std::uint64_t held_bytes) {
    classes_[id].objects.Add(bytes);
    classes_[id].held_bytes += held_bytes;
  }

  void AddReference(ClassId id, Node from, Edge edge) {
    std::vector<Use>& uses = classes_[id].uses;
    // A static field belongs to one Class object, so it comes up once.
    if (edge.kind != EdgeKind::kStaticField) {
      for (Use& use : uses) {
        if (use.edge.field != edge.field || use.edge.kind != edge.kind) continue;
        ++use.references;
        return;
      }
    }
    AddUse(uses, {from, edge, 1});
  }

  static std::map<ClassId, ReferringClass> Merge(const std::vector<LevelTally>& parts,
                                                 const std::function<std::string(Node, Edge)>& field_name);

 private:
  struct Use {
    Node example;
    Edge edge;
    std::uint64_t references;
  };

  struct ByClass {
    Tally objects;
    std::uint64_t held_bytes = 0;
    std::vector<Use> uses;
  };

  static void AddUse(std::vector<Use>& uses, const Use& use);

  std::vector<ByClass> classes_;
};

}  // namespace heapcensus
