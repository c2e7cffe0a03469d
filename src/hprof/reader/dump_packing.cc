#include <algorithm>
#include <memory>

#include "hprof/reader/dump_heap.h"

namespace heapcensus::hprof {

/// One thread's part in writing the PackedGraph.
class DumpHeap::Packer {
 public:
  explicit Packer(const DumpHeap& heap)
      : heap_(heap), closest_(heap.ClassCount(), {Distances::kUnknown, kNoNode}) {}

  [[gnu::flatten]] std::span<const std::uint8_t> Chunk(std::size_t number) {
    constexpr Node kAhead = 16;
    const Node first = number * PackedGraph::kChunkNodes;
    const Node end = std::min(first + PackedGraph::kChunkNodes, heap_.NodeLimit());
    const Node objects = heap_.index_->size();
    out_.Start(end - first);
    for (Node node = first; node < end; ++node) {
      out_.StartRecord();
      if (node + kAhead < objects) __builtin_prefetch(heap_.DataOf(node + kAhead, Kind::kInstance));
      if (node < objects) Add(node);
    }
    return out_.bytes();
  }

  /// Those of this thread's nodes that FindSizes wants.
  void AddTelling(std::vector<Node>& nodes) const {
    nodes.insert(nodes.end(), telling_.begin(), telling_.end());
    for (const auto& [distance, node] : closest_) {
      if (node != kNoNode) nodes.push_back(node);
    }
  }

 private:
  void Add(Node node) {
    const char* item = heap_.outline_.file.data() + heap_.index_->OffsetOf(node);
    const char* body = item + 5 + heap_.id_bytes_;
    if (*item == kInstance) return AddInstance(node, heap_.class_ids_.Find(heap_.IdAt(body)));
    if (*item == kClass) return AddInstance(node, heap_.class_class_);
    const std::uint64_t length = BigEndian<4>(body);
    if (arrays_++ < kArraysJudged || length > kLargeArrayLength) telling_.push_back(node);
    const bool of_references = *item == kObjectArray;
    out_.Number(of_references ? heap_.array_ids_.Find(heap_.IdAt(body + 4))
                              : heap_.primitive_arrays_[static_cast<std::uint8_t>(body[4])]);
    out_.Number(length);
    if (!of_references) return;
    const char* elements = heap_.DataOf(node, Kind::kObjectArray);
    Node near = node;
    for (std::uint64_t i = 0, written = 0; i < length; ++i) {
      const Node to = heap_.NodeAt(elements + i * heap_.id_bytes_);
      if (to == kNoNode) continue;
      out_.Reference(near, to);
      near = ++written % kEdgeBatch == 0 ? node : to;
    }
    out_.Number(0);
  }

  void AddInstance(Node node, ClassId id) {
    const Shape& shape = heap_.shapes_[id];
    const std::string_view fields = heap_.FieldsOf(node);
    out_.Number(id);
    for (const std::uint32_t key : shape.references)
      out_.Reference(node, fields.size() >= shape.field_bytes ? heap_.NodeAt(&fields[key]) : kNoNode);
    if (shape.varies) {
      telling_.push_back(node);
    } else if (node + 1 < heap_.index_->size()) {
      const std::uint64_t distance = heap_.AddressOf(node + 1) - heap_.AddressOf(node);
      if (distance < closest_[id].first) closest_[id] = {distance, node};
    }
  }

  const DumpHeap& heap_;
  PackedGraph::ChunkWriter out_;
  std::vector<std::pair<std::uint64_t, Node>>
      closest_;  // By class, the instance that is nearest to the next object.
  std::vector<Node> telling_;
  std::size_t arrays_ = 0;
};

void DumpHeap::Pack(Supervisor& supervisor, const Progress& progress, IndexPart& part) const {
  const std::size_t chunks = PackedGraph::ChunksFor(NodeLimit());
  std::vector<std::unique_ptr<Packer>> packers(supervisor.Threads());
  ForEachJob(supervisor, chunks, [&](std::size_t chunk, unsigned worker) {
    if (worker == 0) progress("Reading", (2 + static_cast<double>(chunk) / static_cast<double>(chunks)) / 3);
    if (!packers[worker]) packers[worker] = std::make_unique<Packer>(*this);
    part.Put(chunk, packers[worker]->Chunk(chunk));
  });
  std::vector<Node> telling;
  for (const std::unique_ptr<Packer>& packer : packers) {
    if (packer) packer->AddTelling(telling);
  }
  std::ranges::sort(telling);
  part.Put<Node>(chunks, telling);
}

}  // namespace heapcensus::hprof
