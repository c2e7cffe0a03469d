// Dominators, paths, suspects and loaders, against brute force.

#include "analysis/dominators/dominators.h"
#include "analysis/live_heap_of.h"
#include "analysis/paths/shortest_paths.h"
#include "report/formats.h"
#include "test/unit/oracle.h"

namespace heapcensus::test {
namespace {

struct Marked {
  explicit Marked(const StoredGraph& graph) : marks(Mark(graph, supervisor)) {
    for (ClassId id = 0; id < graph.ClassCount(); ++id) classes.push_back(graph.Describe(id));
  }
  Supervisor supervisor;
  Marks marks;
  std::vector<ClassInfo> classes;
};

std::string FieldOf(const Oracle& oracle, const Arrow& link) {
  const std::string field = ".f" + std::to_string(link.edge.field);
  if (link.edge.kind == EdgeKind::kStaticField)
    return "static " + NameOf(static_cast<ClassId>(link.from)) + field;
  return link.edge.kind == EdgeKind::kField ? NameOf(oracle.model().class_of[link.from]) + field : "";
}

TEST(Oracle, AFieldRetainsWhatGoesWhenItIsCleared) {
  std::size_t checked = 0;
  ForRandomGraphs(300, [&](const StoredGraph& graph, const Oracle& oracle) {
    const FieldSizes fields = Analyse(graph, "format=json,depth=0").census.fields.value();
    for (const FieldRow& row : fields.rows) {
      if (row.field.starts_with("local") || oracle.live().size() > 60) continue;
      EXPECT_EQ(row.retained_bytes, oracle.Bytes(oracle.LostWithout([&](const Arrow& link) {
        return FieldOf(oracle, link) == row.field;
      }))) << row.field;
      ++checked;
    }
  });
  EXPECT_GT(checked, 50U);
}

TEST(Oracle, WhatIsSaidToHoldASuspectFreesItWhenCleared) {
  std::size_t checked = 0;
  ForRandomGraphs(1000, [&](const StoredGraph& graph, const Oracle& oracle) {
    if (std::ranges::any_of(oracle.links(),
                            [](const Arrow& link) { return link.edge.kind == EdgeKind::kStack; }))
      return;
    const Census census = Analyse(graph, "suspects").census;
    for (const Suspect& suspect : census.suspects.value()) {
      if (!suspect.summary.starts_with(suspect.owner + " holds ") ||
          suspect.summary.find("most of") != std::string::npos ||
          suspect.owner.find(".f") == std::string::npos)
        continue;
      // A static field's class stays, as far as a verdict goes.
      if (suspect.path.root == "static" || suspect.path.soft || suspect.count > 1) continue;
      const Nodes lost = oracle.LostWithout([&](const Arrow& link) {
        // What the JVM keeps for a class lets go when the field does.
        const bool is_for_a_class =
            oracle.model().class_of[link.from] == kClassClass && link.edge.kind != EdgeKind::kStaticField;
        return is_for_a_class || FieldOf(oracle, link) == suspect.owner;
      });
      EXPECT_GE(oracle.Bytes(lost) * 10, suspect.retained_bytes * 7)
          << suspect.summary << suspect.name << FormatText(suspect.path);
      ++checked;
    }
  });
  EXPECT_GT(checked, 5U);
}

TEST(Oracle, EveryObjectRetainsWhatGoesWithIt) {
  ForRandomGraphs(1500, [](const StoredGraph& graph, const Oracle& oracle) {
    Marked marked(graph);
    const LiveHeapOf live(graph, {}, marked.supervisor);
    std::map<Node, std::uint64_t> found;
    Dominators(live).ForEachRetained([&](Node node, Node /*dominator*/, std::uint64_t bytes) {
      EXPECT_TRUE(found.emplace(node, bytes).second);
      return false;
    });
    ASSERT_EQ(found.size(), oracle.live().size());
    for (const auto& [node, bytes] : found) {
      if (found.size() < 60 || node % 16 == 0) {
        EXPECT_EQ(bytes, oracle.Bytes(oracle.RetainedBy({node}))) << node;
      }
    }
  });
}

TEST(Oracle, OneSearchFindsAllThatRetainMuch) {
  using Found = std::map<Node, std::pair<Node, std::uint64_t>>;
  std::size_t checked = 0;
  ForRandomGraphs(1000, [&](const StoredGraph& graph, const Oracle& /*oracle*/) {
    Supervisor supervisor;
    LiveHeapOf live(graph, {}, supervisor);
    const std::uint64_t floor = live.total.bytes / 12;
    const auto into = [&](Found& found) {
      return [&found, floor](Node node, Node dominator, std::uint64_t bytes) {
        if (bytes >= floor) found[node] = {dominator, bytes};
        return false;
      };
    };
    Found expected;
    Found found;
    live.ForEachRetained(into(expected));
    ASSERT_TRUE(live.ForEachRetainerOver(floor, into(found)));
    EXPECT_EQ(found, expected);
    found.clear();
    live.ForEachLargeRetainer(0.1, into(found));
    for (const auto& [node, facts] : found) EXPECT_EQ(facts.second, expected[node].second) << node;
    checked += found.size();
  });
  EXPECT_GT(checked, 50U);
}

/// Round by round, as docs/leaks.md has it. The model's stacks have no methods.
std::map<Node, std::pair<int, int>> RoundsAndDistances(const Oracle& oracle) {
  std::map<Node, std::pair<int, int>> best;
  Nodes frontier = oracle.model().roots;
  Nodes strong = frontier;
  for (std::size_t before = 0; std::exchange(before, strong.size()) != strong.size();) {
    for (const Arrow& link : oracle.links()) {
      if (strong.contains(link.from) && link.edge.kind != EdgeKind::kSoft) strong.insert(link.to);
    }
  }
  for (ClassId id = 0; id < oracle.model().class_object.size(); ++id) {
    if (strong.contains(oracle.model().class_object[id]) && LoaderOf(oracle.model(), id) == kNoNode)
      frontier.insert(id);
  }
  const auto next = [&](const std::function<bool(EdgeKind)>& follows) {
    Nodes nodes;
    for (const Arrow& link : oracle.links()) {
      if (best.contains(link.from) && !best.contains(link.to) && follows(link.edge.kind))
        nodes.insert(link.to);
    }
    return nodes;
  };
  for (int round = 0; !frontier.empty(); ++round) {
    for (int distance = 0; !frontier.empty(); ++distance) {
      for (const Node node : frontier) best[node] = {round, distance};
      frontier = next([](EdgeKind kind) { return kind != EdgeKind::kStack && kind != EdgeKind::kSoft; });
    }
    frontier = next([](EdgeKind kind) { return kind == EdgeKind::kStack; });
    if (frontier.empty()) frontier = next([](EdgeKind kind) { return kind == EdgeKind::kSoft; });
  }
  return best;
}

TEST(Oracle, PathsAreRealAndShortest) {
  ForRandomGraphs(1500, [](const StoredGraph& graph, const Oracle& oracle) {
    Marked marked(graph);
    const LiveHeapOf live(graph, {}, marked.supervisor);
    const ShortestPaths paths(live);
    const auto best = RoundsAndDistances(oracle);
    ASSERT_EQ(best.size(), oracle.live().size());
    for (const auto& entry : best) {
      const Node node = entry.first;
      const auto [round, distance] = entry.second;
      const auto link = paths.ParentOf(node);
      ASSERT_EQ(link.node == kNoNode, round == 0 && distance == 0) << node;
      if (link.node == kNoNode) continue;
      EXPECT_TRUE(std::any_of(oracle.links().begin(), oracle.links().end(), [&](const Arrow& real) {
        return real.from == link.node && real.to == node && real.edge.kind == link.kind;
      }));
      if (distance > 0) {
        EXPECT_EQ(best.at(link.node), std::pair(round, distance - 1)) << node;
      } else {
        EXPECT_LT(best.at(link.node).first, round) << node;
      }
    }
  });
}

TEST(Oracle, PathsShareOutWhatTheInstancesDominate) {
  ForRandomGraphs(500, [](const StoredGraph& graph, const Oracle& oracle) {
    Nodes dominated;
    for (const Node node : oracle.Instances(1)) dominated.merge(oracle.RetainedBy({node}));
    const Paths paths = Analyse(graph, "paths,class=C1,top=0").census.paths.value();
    Tally sum;
    for (const HeldPath& held : paths.paths) {
      sum += {held.count, held.bytes};
      EXPECT_EQ(held.path.steps.back().name, "C1");
    }
    EXPECT_EQ(std::pair(sum.count, sum.bytes),
              std::pair(oracle.Instances(1).size(), oracle.Bytes(dominated)));
  });
}

/// Each node must be what some objects of its class dominate; where it is one object, exactly that.
void CheckRetainer(const Retainer& node, const Oracle& oracle,
                   const std::map<Node, std::uint64_t>& retained) {
  std::uint64_t below = 0;
  for (const Retainer& child : node.children) {
    below += child.bytes;
    CheckRetainer(child, oracle, retained);
  }
  EXPECT_LT(below, node.bytes + (node.name == "all live objects" ? 1 : 0));
  if (node.count != 1 || node.name[0] != 'C' || node.field == "(further down)") return;
  EXPECT_TRUE(std::any_of(retained.begin(), retained.end(), [&](const auto& entry) {
    return NameOf(oracle.model().class_of[entry.first]) == node.name && entry.second == node.bytes;
  })) << node.name;
}

TEST(Oracle, SuspectsAndRetainersAreDominatorSubtrees) {
  ForRandomGraphs(600, [](const StoredGraph& graph, const Oracle& oracle) {
    if (oracle.live().size() > 60) return;
    const std::uint64_t total = oracle.Bytes(oracle.live());
    std::map<Node, std::uint64_t> retained;
    for (const Node node : oracle.live()) retained[node] = oracle.Bytes(oracle.RetainedBy({node}));
    const bool has_large =
        std::any_of(retained.begin(), retained.end(), [&](auto& e) { return e.second * 10 > total; });
    const Census census = Analyse(graph, "suspects,depth=0").census;
    EXPECT_EQ(census.retainers.value().bytes, total);
    CheckRetainer(*census.retainers, oracle, retained);
    // So small a pile of the JDK's objects is no suspect, and it may be all that is large about its holders.
    const bool has_large_class = std::ranges::any_of(retained, [&](auto& e) {
      return e.second * 10 > total && oracle.model().class_of[e.first] == kClassClass;
    });
    EXPECT_TRUE(!has_large || has_large_class || !census.suspects.value().empty());
    for (const Suspect& suspect : census.suspects.value()) {
      EXPECT_GT(suspect.retained_bytes * 10, total);
      EXPECT_EQ(suspect.path.steps.back().name, suspect.name) << suspect.summary << FormatText(suspect.path);
      CheckRetainer({"", suspect.name, suspect.count, suspect.retained_bytes, {}}, oracle, retained);
      std::uint64_t inside = 0;
      for (const ContentRow& row : suspect.contents) inside += row.bytes;
      EXPECT_TRUE(suspect.contents.size() == 6 ? inside <= suspect.retained_bytes
                                               : inside == suspect.retained_bytes);
    }
  });
}

TEST(Oracle, ALoaderRetainsWhatGoesWithItsClassesAndTheirInstances) {
  int checked = 0;
  ForRandomGraphs(1500, [&](const StoredGraph& graph, const Oracle& oracle) {
    const Model& model = oracle.model();
    if (model.bytes.size() < model.class_object.size() + 2) return;
    const Loaders loaders = Analyse(graph, "loaders,top=0").census.loaders.value();
    for (const LoaderRow& row : loaders.rows) {
      if (row.name == "app") continue;
      const Node loader = std::stoul(row.name.substr(1));
      Nodes members{loader};
      std::uint64_t count = 0;
      for (ClassId id = 0; id < model.class_object.size(); ++id) {
        if (LoaderOf(model, id) != loader) continue;
        count += oracle.Instances(id).size();
        members.merge(oracle.Instances(id));
        members.insert(model.class_object[id]);
      }
      EXPECT_EQ(std::pair(row.count, row.retained_bytes.value()),
                std::pair(count, oracle.Bytes(oracle.RetainedBy(members))));
      ++checked;
    }
  });
  EXPECT_GT(checked * int{kThinning}, 500);
}

}  // namespace
}  // namespace heapcensus::test
