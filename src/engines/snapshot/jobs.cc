#include "engines/snapshot/jobs.h"

#include <fmt/format.h>

#include <cstdint>
#include <utility>
#include <vector>

#include "analysis/heap_passes.h"
#include "base/text.h"
#include "engines/snapshot/helper_host.h"
#include "findings/analyse.h"
#include "findings/class_table.h"
#include "hotspot/heap_scan.h"

namespace heapcensus::snapshot {
namespace {

void TellOfUnbuiltObjects(Snapshot& snapshot) {
  const hotspot::StackReader& stacks = snapshot.survey.stacks.value();
  const std::uint64_t frames = hotspot::CountFramesWithOptimisedAwayObjects(stacks.threads, stacks.frames);
  if (frames == 0) return;
  snapshot.notes.push_back(
      fmt::format("the JIT compiler has optimised objects away in {}, and the JVM is too busy or too full to "
                  "rebuild them; they are not counted, but what they hold is",
                  Counted(frames, "running method", "running methods")));
}

bool IsDaemon(const hotspot::HeapReader& heap, Node thread) {
  hotspot::HeapReader::Object object = heap.Read(thread);
  // From JDK 19 the flag lies in a holder, and a virtual thread has none.
  if (const hotspot::Address slot = heap.FieldSlot(object, "holder");
      slot != 0 && heap.FieldSlot(object, "daemon") == 0) {
    const hotspot::Address holder = heap.references().InField(slot);
    if (holder == 0) return true;
    object = heap.Read(heap.NodeAt(holder));
  }
  const hotspot::Address flag = heap.FieldSlot(object, "daemon");
  return flag != 0 && hotspot::Load<std::uint8_t>(flag) != 0;
}

}  // namespace

Job AnalysisJob(const Query& query, std::span<const jobject> subjects, bool tell_of_unbuilt, Budget& budget) {
  return {[&query, subjects, tell_of_unbuilt, &budget](Snapshot& snapshot) {
            if (tell_of_unbuilt) TellOfUnbuiltObjects(snapshot);
            std::vector<Node> nodes;
            nodes.reserve(subjects.size());
            for (void* handle : WithTracked({subjects.begin(), subjects.end()}, query.tracking.get()))
              nodes.push_back(snapshot.heap.NodeOfHandle(handle));
            HelperHost host(snapshot, budget);
            Analyse(SourceOf(snapshot.heap, true), query, host, nodes);
          },
          true, query.dump ? std::vector{query.dump->descriptor} : std::vector<int>()};
}

Job ScanJob(const Query& query, Budget& budget) {
  const auto scan = [&query, &budget](Snapshot& snapshot) {
    const hotspot::HeapReader& heap = snapshot.heap;
    HelperHost host(snapshot, budget);
    std::vector<Tally> tallies =
        hotspot::ScanHeap(heap, snapshot.plan.spaces.Used(), snapshot.plan.threads.UnusedBuffers(), host);
    std::vector<ClassInfo> classes;
    classes.reserve(heap.ClassCount());
    for (ClassId id = 0; id < heap.ClassCount(); ++id) classes.push_back(heap.Describe(id));
    tallies.resize(classes.size());
    const ClassTable table(query, std::move(classes), std::move(tallies));
    host.NotePeakMemory();
    host.Publish(table.CurrentFindings());
  };
  return {scan, false};
}

Job ThreadsJob(const ThreadStacks& stacks, std::size_t depth) {
  const auto describe = [&stacks, depth](Snapshot& snapshot) {
    const hotspot::HeapReader& heap = snapshot.heap;
    const auto frame = [&](const jvmtiFrameInfo& at) {
      return heap.metadata().DescribeFrame(reinterpret_cast<hotspot::Address>(at.method), at.location);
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

}  // namespace heapcensus::snapshot
