#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "analysis/tally.h"
#include "graph/heap_graph.h"
#include "heapcensus/report.h"

namespace heapcensus {

/// Collects one referrer level by class and field.
class LevelTally {
 public:
  using FieldNamer = std::function<std::string(Node, Edge)>;

  explicit LevelTally(ClassId class_count) : classes_(class_count) {}

  void AddObject(ClassId id, std::uint64_t bytes) { classes_[id].objects.Add(bytes); }

  void AddReference(ClassId id, Node from, Edge edge) {
    std::vector<Use>& uses = classes_[id].uses;
    if (edge.kind == EdgeKind::kStaticField) {
      uses.push_back({from, edge, 1});  // Each belongs to one Class object, so it comes up once.
      return;
    }
    for (Use& use : uses) {
      if (use.edge.field == edge.field && use.edge.kind == edge.kind) {
        ++use.references;
        return;
      }
    }
    uses.push_back({from, edge, 1});
  }

  /// The `top` classes with the most references, 0 for all.
  ReferrerLevel Finish(const std::vector<ClassInfo>& classes, std::uint32_t top,
                       const FieldNamer& namer) const;

 private:
  struct Use {
    Node example;
    Edge edge;
    std::uint64_t references;
  };
  struct ByClass {
    Tally objects;
    std::vector<Use> uses;
  };

  std::vector<ByClass> classes_;
};

/// As a RootRow has it.
std::string_view NameOf(RootKind kind);

/// Counts the distinct objects that each kind of root, and each thread's stack, holds among `held`.
std::vector<RootRow> RootsHolding(std::span<const Root> roots, const SideEdges& stacks,
                                  const std::function<bool(Node)>& is_live,
                                  const std::function<bool(Node)>& held,
                                  const std::function<std::string(Node)>& thread_name);

}  // namespace heapcensus
