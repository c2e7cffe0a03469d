#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/live_heap_of.h"
#include "base/failure.h"
#include "graph/stored_graph.h"
#include "steps/analyse.h"

namespace heapcensus::test {

/// Draws a heap. Field number n is named `fn`.
class HeapBuilder {
 public:
  ClassId Class(const std::string& name, Node object = kNoNode, Node loader = kNoNode) {
    const std::string label = loader == kNoNode ? "app" : "L" + std::to_string(loader);
    if (!ids_.contains(name))
      ids_[name] = graph_.AddClass(
          {{name, label, loader, loader, loader == kNoNode}, object, name == "java.lang.Class"});
    return ids_[name];
  }

  Node Object(const std::string& class_name, std::uint64_t bytes, const std::vector<Node>& fields = {}) {
    const Node node = graph_.AddObject(Class(class_name), bytes);
    for (std::uint32_t i = 0; i < fields.size(); ++i) graph_.AddEdge(node, fields[i], {EdgeKind::kField, i});
    return node;
  }

  Node Root(Node node) {
    graph_.AddRoot({node, RootKind::kJniGlobal});
    return node;
  }

  StoredGraph& graph() { return graph_; }

  const StoredGraph& Build() {
    graph_.Seal([](ClassId /*id*/, std::uint32_t field) { return "f" + std::to_string(field); });
    return graph_;
  }

 private:
  StoredGraph graph_;
  std::map<std::string, ClassId> ids_;
};

struct Recorder : Host {
  unsigned Threads() const override { return 3; }
  void Parallel(unsigned threads, const std::function<void(WorkerId)>& work) override;
  void Publish(const Findings& findings) override { published.push_back(findings); }
  std::vector<Findings> published;
};

/// The last findings that are published.
Findings Analyse(const StoredGraph& graph, const std::string& request, bool class_may_load_later = false);
}  // namespace heapcensus::test
