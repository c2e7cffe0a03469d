// The figures by class, against brute force.

#include "test/unit/oracle.h"

#include "analysis/classes/retained.h"

namespace heapcensus::test {
namespace {

TEST(Oracle, CountsAndSizesMatch) {
  ForRandomGraphs(3000, [](const StoredGraph& graph, const Oracle& oracle) {
    const Census census = Analyse(graph, "stats,class=*,top=0").census;
    ASSERT_EQ(census.classes.size(), graph.ClassCount());
    for (const ClassRow& row : census.classes) {
      const auto id = static_cast<ClassId>(row.name[0] == 'C' ? std::stoi(row.name.substr(1)) : 0);
      const Nodes instances = oracle.Instances(id);
      EXPECT_EQ(
          std::tuple(row.count, row.bytes, row.retained_bytes, row.reachable_bytes),
          std::tuple(instances.size(), oracle.Bytes(instances), oracle.Retained(id), oracle.Reachable(id)))
          << row.name;
    }
  });
}

TEST(Oracle, RetainedSizesMatchWhenTreesAreLargeAndSetsOverflow) {
  ForRandomGraphs(1000, [](const StoredGraph& graph, const Oracle& oracle) {
    Supervisor supervisor;
    const Marks marks = Mark(graph, supervisor);
    std::vector<std::uint64_t> expected;
    for (ClassId id = 0; id < graph.ClassCount(); ++id) expected.push_back(oracle.Retained(id));
    EXPECT_EQ(RetainedBytes(graph, marks, supervisor, {.small_tree_steps = 3}), expected);
    EXPECT_EQ(RetainedBytes(graph, marks, supervisor, {.set_capacity = 80, .small_tree_steps = 8}), expected);
  });
}

TEST(Oracle, ReferrerLevelsMatch) {
  ForRandomGraphs(3000, [](const StoredGraph& graph, const Oracle& oracle) {
    std::vector<std::map<std::string, std::uint64_t>> found;
    const Referrers referrers = Analyse(graph, "referrers,class=C1,depth=4,top=0").census.referrers.value();
    for (const ReferrerLevel& level : referrers.levels) {
      auto& figures = found.emplace_back();
      for (const ReferrerRow& row : level.rows) {
        figures[row.name] = row.count;
        figures[row.name + " bytes"] = row.bytes;
        for (const FieldUse& field : row.fields) figures[row.name + ' ' + field.name] = field.references;
      }
    }
    EXPECT_EQ(found, oracle.Levels(1, 4));
  });
}

}  // namespace
}  // namespace heapcensus::test
