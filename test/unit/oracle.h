#pragma once

// Random graphs, and the definitions in docs/reports.md worked out on them by brute force.

#include <gtest/gtest.h>

#include <random>
#include <set>

#include "test/unit/heap_builder.h"

namespace heapcensus::test {

using Nodes = std::set<Node>;
constexpr ClassId kClassClass = 0;

struct Arrow {
  Node from;
  Node to;
  Edge edge;
};

struct Model {
  std::vector<ClassId> class_of;
  std::vector<std::uint64_t> bytes;
  std::vector<Node> class_object;
  std::vector<Arrow> links;
  Nodes roots;
};

inline std::string NameOf(ClassId id) {
  return id == kClassClass ? "java.lang.Class" : "C" + std::to_string(id);
}

/// Classes 2 and 3 share a loader, and class 4 has one of its own. Any object will do for a loader.
inline Node LoaderOf(const Model& model, ClassId id) {
  return id < 2 || id > 4 ? kNoNode : model.bytes.size() - id / 2;
}

inline Model RandomModel(unsigned seed) {
  std::mt19937 random(seed);
  const auto below = [&](std::size_t limit) { return static_cast<std::uint32_t>(random() % limit); };
  Model model;
  const std::size_t classes = 2 + below(10);
  const std::size_t objects = classes + below(seed % 50 == 0 ? 400 : 40);
  for (Node node = 0; node < objects; ++node) {
    model.class_of.push_back(node < classes ? kClassClass : 1 + below(classes - 1));
    model.bytes.push_back(std::uint64_t{8} * (1 + below(100)));
    if (node < classes) model.class_object.push_back(below(8) == 0 ? kNoNode : node);
    // Mostly a tree, as heaps are.
    if (node > classes && below(8) != 0) {
      model.links.push_back(
          {node - 1 - below(std::min<std::size_t>(node - classes, 4)), node, {EdgeKind::kField, 9}});
    }
  }
  constexpr std::array kKinds{EdgeKind::kField, EdgeKind::kField, EdgeKind::kElement,
                              EdgeKind::kSoft,  EdgeKind::kStack, EdgeKind::kInternal};
  for (std::uint32_t left = below(objects * (1 + below(3))); left > 0; --left) {
    const Node from = below(objects);
    const bool is_static = from < classes && model.class_object[from] != kNoNode && below(2) == 0;
    model.links.push_back(
        {from, below(objects), {is_static ? EdgeKind::kStaticField : kKinds[below(6)], 10 + left}});
  }
  // An array of several batches.
  const Node array = below(objects);
  for (std::uint32_t left = seed % 20 == 0 ? 700 : 0; left > 0; --left) {
    model.links.push_back({array, below(objects / 2), {EdgeKind::kElement}});
  }
  if (below(2) == 0)
    std::stable_sort(model.links.begin(), model.links.end(), [](auto a, auto b) { return a.from < b.from; });
  model.roots.insert(std::min(classes, objects - 1));
  for (std::uint32_t left = below(3); left > 0; --left) model.roots.insert(below(objects));
  return model;
}

inline const StoredGraph& Draw(const Model& model, HeapBuilder& heap) {
  for (ClassId id = 0; id < model.class_object.size(); ++id)
    heap.Class(NameOf(id), model.class_object[id], LoaderOf(model, id));
  for (Node node = 0; node < model.bytes.size(); ++node)
    heap.Object(NameOf(model.class_of[node]), model.bytes[node]);
  for (const Arrow& link : model.links) heap.graph().AddEdge(link.from, link.to, link.edge);
  for (const Node root : model.roots) heap.Root(root);
  return heap.Build();
}

class Oracle {
 public:
  explicit Oracle(const Model& model) : model_(model), links_(model.links) {
    for (Node node = 0; node < model.bytes.size(); ++node) {
      const Node class_object = model.class_object[model.class_of[node]];
      if (class_object != kNoNode) links_.push_back({node, class_object, {}});
    }
    const Nodes strong =
        Closure(model.roots, [](const Arrow& link) { return link.edge.kind != EdgeKind::kSoft; });
    std::erase_if(links_, [&](const Arrow& link) {
      return link.edge.kind == EdgeKind::kSoft && strong.contains(link.to);
    });
    live_ = Closure(model.roots, [](const Arrow& /*link*/) { return true; });
  }

  Nodes Instances(ClassId id) const {
    Nodes instances = live_;
    std::erase_if(instances, [&](Node node) { return model_.class_of[node] != id; });
    return instances;
  }

  std::uint64_t Bytes(const Nodes& nodes) const {
    std::uint64_t bytes = 0;
    for (const Node node : nodes) bytes += model_.bytes[node];
    return bytes;
  }

  const Model& model() const { return model_; }
  const Nodes& live() const { return live_; }
  const std::vector<Arrow>& links() const { return links_; }

  /// These, and all that the roots no longer reach without them.
  Nodes RetainedBy(const Nodes& gone) const {
    Nodes roots = model_.roots;
    std::erase_if(roots, [&](Node node) { return gone.contains(node); });
    const Nodes kept = Closure(roots, [&](const Arrow& link) { return !gone.contains(link.to); });
    Nodes lost = live_;
    std::erase_if(lost, [&](Node node) { return kept.contains(node); });
    return lost;
  }

  /// What the roots no longer reach without those references.
  Nodes LostWithout(const std::function<bool(const Arrow&)>& cleared) const {
    const Nodes kept = Closure(model_.roots, [&](const Arrow& link) { return !cleared(link); });
    Nodes lost = live_;
    std::erase_if(lost, [&](Node node) { return kept.contains(node); });
    return lost;
  }

  Nodes ReachedFrom(Node node) const {
    return Closure({node}, [](const Arrow& /*link*/) { return true; });
  }

  std::uint64_t Retained(ClassId id) const { return Bytes(RetainedBy(Instances(id))); }

  std::uint64_t Reachable(ClassId id) const {
    return Bytes(Closure(Instances(id), [&](const Arrow& link) {
      return (link.edge.kind == EdgeKind::kField || link.edge.kind == EdgeKind::kElement) &&
             model_.class_of[link.from] != kClassClass && model_.class_of[link.to] != kClassClass;
    }));
  }

  /// For each level, "class" to the count, "class bytes" to the bytes, and "class field" to the references.
  std::vector<std::map<std::string, std::uint64_t>> Levels(ClassId id, std::size_t depth) const {
    std::vector<std::map<std::string, std::uint64_t>> levels(depth);
    Nodes earlier;
    Nodes held = Instances(id);
    for (auto& level : levels) {
      Nodes holders;
      for (const Arrow& link : links_) {
        if (link.edge.kind == EdgeKind::kStack || link.edge.kind == EdgeKind::kInternal) continue;
        if (!live_.contains(link.from) || earlier.contains(link.from) || !held.contains(link.to)) continue;
        const std::string name = NameOf(model_.class_of[link.from]);
        ++level[name + ' ' + FieldName(link)];
        if (!holders.insert(link.from).second) continue;
        ++level[name];
        level[name + " bytes"] += model_.bytes[link.from];
      }
      earlier.insert(holders.begin(), holders.end());
      held = holders;
    }
    return levels;
  }

 private:
  static std::string FieldName(const Arrow& link) {
    if (link.edge.kind == EdgeKind::kElement) return "[]";
    const bool is_static = link.edge.kind == EdgeKind::kStaticField;
    return (is_static ? "static " + NameOf(static_cast<ClassId>(link.from)) + ".f" : "f") +
           std::to_string(link.edge.field);
  }

  Nodes Closure(Nodes nodes, const std::function<bool(const Arrow&)>& follows) const {
    for (std::size_t before = 0; std::exchange(before, nodes.size()) != nodes.size();) {
      for (const Arrow& link : links_) {
        if (nodes.contains(link.from) && follows(link)) nodes.insert(link.to);
      }
    }
    return nodes;
  }

  const Model& model_;
  std::vector<Arrow> links_;
  Nodes live_;
};

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr unsigned kThinning = 8;  // Brute force is that much slower there.
#else
inline constexpr unsigned kThinning = 1;
#endif

inline void ForRandomGraphs(unsigned count,
                            const std::function<void(const StoredGraph&, const Oracle&)>& check) {
  for (unsigned seed = 1; seed <= count / kThinning && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    const Model model = RandomModel(seed);
    HeapBuilder heap;
    check(Draw(model, heap), Oracle(model));
  }
}

}  // namespace heapcensus::test
