#include "engines/snapshot/jobs.h"

#include <fmt/format.h>

#include <cstdint>
#include <utility>
#include <vector>

#include "analysis/live_heap_of.h"
#include "base/text.h"
#include "engines/snapshot/helper_host.h"
#include "hotspot/heap_scan.h"
#include "steps/analyse.h"
#include "steps/class_table.h"

namespace heapcensus::snapshot {
namespace {

bool IsDaemon(const hotspot::HeapReader& heap, Node thread) {
  hotspot::HeapReader::Object object = heap.Read(thread);
  // From JDK 19 the flag lies in a holder, and a virtual thread has none.
  if (const Address slot = heap.FieldSlot(object, "holder");
      slot != 0 && heap.FieldSlot(object, "daemon") == 0) {
    const Address holder = heap.references().InField(slot);
    if (holder == 0) return true;
    object = heap.Read(heap.NodeAt(holder));
  }
  const Address flag = heap.FieldSlot(object, "daemon");
  return flag != 0 && Load<std::uint8_t>(flag) != 0;
}

/// Beside suspects, the owners of malloc's blocks are worth their time only if it has more than a usual
/// server's.
std::uint64_t OwnersFrom(const Task& task) {
  if (task.request.shallow || task.only_essentials || !WantsDiagnosis(task)) return ~std::uint64_t{0};
  return task.request.command == Command::kMemory ? 0 : 48 << 20;
}

}  // namespace

Job AnalysisJob(const Task& task, std::span<void* const> subjects, Budget& budget) {
  return {[&task, subjects, &budget](Snapshot& snapshot) {
            std::vector<Node> nodes;
            nodes.reserve(subjects.size());
            for (void* handle : WithTracked({subjects.begin(), subjects.end()}, task.tracking.get()))
              nodes.push_back(snapshot.heap.NodeOfHandle(handle));
            HelperHost host(snapshot, budget);
            LiveHeapOf live(snapshot.heap,
                            {true, true, true, snapshot.account != nullptr && snapshot.account->blocks},
                            host);
            snapshot.heap.StopLookingForClasses();
            Analyse(live, task, host, nodes);
          },
          true,
          task.dump ? std::vector{task.dump->descriptor} : std::vector<int>(),
          task.counts_optimised_away,
          task.outline,
          OwnersFrom(task)};
}

Job ScanJob(const Task& task, bool is_guided, Budget& budget) {
  const auto scan = [&task, is_guided, &budget](Snapshot& snapshot) {
    const hotspot::HeapReader& heap = snapshot.heap;
    HelperHost host(snapshot, budget);

    const std::optional<Marks> marks = is_guided ? std::optional(Mark(heap, host)) : std::nullopt;
    hotspot::Scanned scanned =
        hotspot::ScanHeap(heap, snapshot.plan.spaces.Used(), snapshot.plan.threads.UnusedBuffers(),
                          marks ? &marks->live : nullptr, host);
    const std::vector<ClassInfo> classes = ClassesOf(heap);
    scanned.by_class.resize(classes.size());
    Findings findings;
    if (scanned.unreadable_bytes > 0)
      findings.notes.push_back(
          fmt::format("{} of garbage is not counted, because some of its classes have been unloaded",
                      ReadableBytes(scanned.unreadable_bytes)));
    const ClassTable table(task, classes, std::move(scanned.by_class));
    host.NotePeakMemory();
    host.Publish(table.CurrentFindings(findings));
  };
  return {.run = scan, .needs_roots = is_guided, .outline = task.outline};
}

Job ThreadsJob(const ThreadStacks& stacks, std::size_t depth) {
  const auto describe = [&stacks, depth](Snapshot& snapshot) {
    const hotspot::HeapReader& heap = snapshot.heap;
    const auto frame = [&](const jvmtiFrameInfo& at) {
      return heap.metadata().DescribeFrame(reinterpret_cast<Address>(at.method), at.location);
    };
    const auto thread = [&](jthread handle) {
      const Node node = heap.NodeOfHandle(handle);
      return ThreadStacks::Identity{heap.ThreadName(node), IsDaemon(heap, node)};
    };
    const auto same = [&](jthread a, jthread b) { return heap.NodeOfHandle(a) == heap.NodeOfHandle(b); };
    snapshot.outbox.Send(stacks.Describe(depth, {frame, thread, same}));
  };
  return {describe, false};
}

Job AccountJob(const native::Outline& outline) {
  return {.run = [](Snapshot& /*snapshot*/) {}, .needs_roots = false, .outline = &outline};
}

}  // namespace heapcensus::snapshot
