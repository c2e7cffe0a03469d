#include "analysis/leaks/native_memory.h"

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "analysis/byte_sampler.h"

namespace heapcensus {
namespace {

constexpr std::uint64_t kLeastNativeSuspect = 16 << 20;
// Fewer are part of every JVM.
constexpr std::uint64_t kManyStreams = 100;
constexpr std::uint64_t kManyThreadsOrFiles = 1000;
// zlib's tables at its default settings, and the part of a stack that a shallow thread touches.
constexpr std::uint64_t kInflaterBytes = 40 << 10;
constexpr std::uint64_t kDeflaterBytes = 262 << 10;
constexpr std::uint64_t kThreadBytes = 100 << 10;

using Block = NativeBlock;

class NativeSearch {
 public:
  NativeSearch(LiveHeap& live) : live_(live) {
    live.ForEachInstance(
        [&](ClassId id) {
          const std::string& name = live.classes[id].name;
          return name == "java.nio.DirectByteBuffer" || name == "java.nio.DirectByteBufferR" ||
                 ((name == "java.util.zip.Inflater" || name == "java.util.zip.Deflater") &&
                  live.marks.by_class[id].count >= kManyStreams);
        },
        [&](Node node) { live.FieldOf(node, "zsRef") != nullptr ? TakeStream(node) : TakeBuffer(node); });
    for (const Root& root : live.Roots()) {
      if (root.kind == RootKind::kThread) blocks[NativeKind::kThread].push_back({root.node, kThreadBytes});
    }
    // Several buffers may wrap the same memory.
    std::vector<Block>& buffers = blocks[NativeKind::kDirectBuffer];
    std::ranges::sort(buffers, {},
                      [](const Block& block) { return std::tuple(block.address, ~block.bytes, block.node); });
    std::uint64_t covered = 0;
    for (Block& block : buffers) {
      const std::uint64_t end = block.address + block.bytes;
      block.bytes = end - std::min(end, std::max(covered, block.address));
      covered = std::max(covered, end);
    }
    std::erase_if(buffers, [](const Block& block) { return block.bytes == 0; });
  }

  std::map<NativeKind, std::vector<Block>> blocks;

 private:
  void TakeStream(Node node) {
    if (live_.Number(live_.Follow(node, "zsRef"), "address").value_or(0) == 0) return;  // It has been ended.
    const bool inflates = live_.IsA(node, "java.util.zip.Inflater");
    blocks[inflates ? NativeKind::kInflater : NativeKind::kDeflater].push_back(
        {node, inflates ? kInflaterBytes : kDeflaterBytes});
  }

  /// A cleaner that has run links to itself, or from JDK 26 has left its list.
  bool HasRun(Node cleaner) const {
    if (live_.IsA(cleaner, "java.nio.BufferCleaner$PhantomCleaner"))
      return live_.Follow(cleaner, "node") == kNoNode;
    return cleaner != kNoNode && live_.Follow(cleaner, "next") == cleaner;
  }

  void TakeBuffer(Node node) {
    // A slice or a duplicate is attached to its original.
    if (live_.IsA(live_.Follow(node, "att"), "java.nio.Buffer") || HasRun(live_.Follow(node, "cleaner")))
      return;
    const auto number = [&](std::string_view field) {
      return static_cast<std::uint64_t>(live_.Number(node, field).value_or(0));
    };
    // The JDK maps its own image of classes, and its counters, through buffers without a cleaner.
    const bool is_mapped = live_.Follow(node, "fd") != kNoNode;
    if (number("capacity") > 0)
      blocks[is_mapped ? NativeKind::kMappedFile : NativeKind::kDirectBuffer].push_back(
          {node, number("capacity"), number("address")});
  }

  const LiveHeap& live_;
};

/// Netty takes direct memory in chunks, and keeps them for its next buffers.
std::optional<PoolUse> PooledByNetty(const LiveHeap& live) {
  PoolUse use;
  live.ForEachInstance([&](ClassId id) { return live.classes[id].name.ends_with("netty.buffer.PoolChunk"); },
                       [&](Node chunk) {
                         if (!live.IsA(live.Follow(chunk, "memory"), "java.nio.Buffer")) return;
                         const std::int64_t bytes = live.Number(chunk, "chunkSize").value_or(0);
                         use.bytes += static_cast<std::uint64_t>(bytes);
                         use.used_bytes +=
                             static_cast<std::uint64_t>(bytes - live.Number(chunk, "freeBytes").value_or(0));
                       });
  return use.bytes == 0 ? std::nullopt : std::optional(use);
}

/// Leaves out the buffers that only wrap the JDK's own mapped files, such as its image of classes.
Skeleton KeepAllocated(std::vector<Block>& buffers, LiveHeap& live) {
  if (buffers.empty()) return {};
  std::vector<Node> nodes;
  nodes.reserve(buffers.size());
  for (const Block& block : buffers) nodes.push_back(block.node);
  Skeleton paths = live.PathsTo(nodes);
  std::erase_if(buffers, [&](const Block& block) {
    if (live.Follow(block.node, "cleaner") != kNoNode) return false;
    return std::ranges::any_of(TrailTo(live, paths, block.node).hops, [](const Hop& hop) {
      return hop.type.name.starts_with("jdk.internal.") || hop.type.name.starts_with("sun.misc.Perf") ||
             hop.type.name.starts_with("sun.management.") || hop.type.name.starts_with("sun.jvmstat.");
    });
  });
  return paths;
}

}  // namespace

NativeMemory FindNativeMemory(LiveHeap& live, double share, std::uint32_t top) {
  NativeSearch search(live);
  NativeMemory found;
  const Skeleton buffer_paths = KeepAllocated(search.blocks[NativeKind::kDirectBuffer], live);
  SkeletonRoutes routes(live, buffer_paths);
  for (const Block& block : search.blocks[NativeKind::kDirectBuffer]) routes.Add(block.node, block.bytes);
  found.buffers = routes.Finish(top);

  for (const auto& [kind, blocks] : search.blocks) {
    const bool is_stream = kind == NativeKind::kInflater || kind == NativeKind::kDeflater;
    if (blocks.size() < (kind == NativeKind::kDirectBuffer ? 1
                         : is_stream                       ? kManyStreams
                                                           : kManyThreadsOrFiles))
      continue;
    NativeFacts& facts = found.kinds.emplace_back(NativeFacts{kind, blocks.size(), 0, std::nullopt});
    for (const Block& block : blocks) facts.bytes += block.bytes;
    if (kind == NativeKind::kDirectBuffer) facts.pooled = PooledByNetty(live);
    // An estimate must outweigh the whole heap.
    const double part = kind == NativeKind::kDirectBuffer ? share : 1;
    if (facts.bytes >= kLeastNativeSuspect &&
        static_cast<double>(facts.bytes) > part * static_cast<double>(live.total.bytes))
      facts.suspect = SuspectAmong(blocks, facts.bytes, live, buffer_paths.Copy());
  }
  return found;
}

SuspectFacts SuspectAmong(const std::vector<Block>& blocks, std::uint64_t bytes, LiveHeap& live,
                          Skeleton known) {
  constexpr std::uint64_t kSamples = 256;
  SuspectFacts suspect;
  suspect.type = live.labels.types[live.TypeLabel(blocks[0].node)];
  suspect.count = blocks.size();
  ByteSampler sampler(bytes, kSamples);
  NodeSet members = live.NewSet();
  for (const Block& block : blocks) {
    members.Insert(block.node);
    suspect.samples.insert(suspect.samples.end(), sampler.Pass(block.bytes), block.node);
  }
  SetContents(live, live.RetainedTogether(std::move(members)), suspect);
  HolderSearch holders(live, std::move(known));
  FindHolders(suspect.samples, suspect.count, {live, holders, {}}, suspect);
  return suspect;
}

}  // namespace heapcensus
