#pragma once

#include <cstdint>
#include <vector>

#include "analysis/key_index.h"
#include "analysis/traversal/live_heap.h"

namespace heapcensus {

/// How many references of one kind lead to the instances of a class.
struct ClassReference {
  ClassId target;
  Node example;  ///< One of the objects that they start from.
  Edge edge;
  std::uint64_t count;
};

/// For all classes at once, in one scan. Threads count apart, so a kind may come up several times.
template <HeapGraph Heap>
std::vector<ClassReference> CountReferences(const LiveHeap<Heap>& live) {
  struct Part {
    KeyIndex index;
    std::vector<ClassReference> references;
  };
  std::vector<Part> parts(live.supervisor.Threads());
  ScanTogether(live.heap, live.marks.live, live.supervisor, [&](const Heap& heap, Node from, unsigned hand) {
    const auto object = heap.Read(from);
    const auto count = [&](Node to, Edge edge) __attribute__((noinline)) {
      const ClassId target = heap.Read(to).class_id;
      const ClassId source = edge.kind == EdgeKind::kStaticField ? live.Described(from) : object.class_id;
      Part& part = parts[hand];
      const std::uint32_t number = part.index.Number({target, source, static_cast<std::uint32_t>(edge.kind),
                                                      edge.kind == EdgeKind::kStack ? 0 : edge.field});
      if (number == part.references.size()) part.references.push_back({target, from, edge, 0});
      ++part.references[number].count;
    };
    ForAllEdges(heap, object, [&](Node to, Edge edge) {
      if (edge.kind != EdgeKind::kInternal && live.marks.InGraph(to, edge)) count(to, edge);
    });
  });
  std::vector<ClassReference> all;
  for (const Part& part : parts) all.insert(all.end(), part.references.begin(), part.references.end());
  return all;
}

}  // namespace heapcensus
