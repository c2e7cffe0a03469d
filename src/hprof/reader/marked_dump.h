#pragma once

#include <memory>
#include <optional>
#include <string>

#include "analysis/dominators/object_tree.h"
#include "analysis/objects/secrets.h"
#include "driver/in_process_host.h"
#include "hprof/reader/dump_heap.h"

namespace heapcensus::hprof {

/// A dump as its readers share it.
struct Dump {
  std::string name;
  DumpBytes bytes;
  IndexStore index = {};
  bool with_unrooted = false;  ///< Objects that no root reaches count as live.
  bool is_beside_jvm = false;  ///< The JVM that it came from runs on, perhaps in the same container.
};

/// The threads, the memory and the time that reading a dump may use.
class Reading {
 public:
  /// `on_poll` is called often, and may throw.
  Reading(Dump& dump, Request request, std::function<void()> on_poll);

  Budget budget;
  MemoryGauge gauge{budget};
  std::optional<InProcessHost> host;
};

/// A dump's heap, with whatever the index has about it. What the index lacks is worked out and put there.
class MarkedDump {
 public:
  /// Throws a Failure.
  MarkedDump(Dump& dump, bool with_unrooted, Host& host, const Progress& progress);
  MarkedDump(MarkedDump&&) = delete;
  ~MarkedDump();

  const DumpHeap& heap() const { return *heap_; }
  LiveHeap& Live();
  /// The objects that are not live.
  Tally Unrooted();
  /// Whether there are too many of those to pass over in silence. Every dump has a few.
  bool HasMuchUnrooted();
  const ObjectTree& Tree();
  /// Sets the heap's `secrets`.
  void HideSecrets();

 private:
  const IndexPart& Part(const std::string& name, const std::function<void(IndexPart&)>& build);
  void BuildTree(IndexPart& part);

  Dump& dump_;
  bool with_unrooted_;
  Host& host_;
  std::optional<DumpHeap> heap_;
  std::unique_ptr<LiveHeapOf<DumpHeap>> live_;
  Tally unrooted_;
  std::optional<ObjectTree> tree_;
  std::optional<Secrets> secrets_;
};

}  // namespace heapcensus::hprof
