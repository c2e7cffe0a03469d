#include "hotspot/frame_roots.h"

#include <algorithm>
#include <unordered_set>
#include <vector>

namespace heapcensus::hotspot {

std::uint64_t AddFrameRoots(const JavaThreads& threads, const Frames& frames, const HeapReader& heap,
                            MappedVector<ReportedRoot>& roots) {
  const References& references = heap.references();
  std::unordered_set<Node> reported_threads;
  for (const Root& root : heap.Roots()) {
    if (root.kind == RootKind::kThread) reported_threads.insert(root.node);
  }
  const auto is_reported = [&](Address thread) {
    return thread != 0 && reported_threads.contains(heap.NodeAt(thread));
  };

  std::uint64_t unread = 0;
  std::vector<Node> known;
  for (const Address thread : threads.All()) {
    const Address carrier = threads.Object(thread, heap.references());
    if (!is_reported(carrier)) continue;  // One of the JVM's own, such as a compiler thread.
    Address owner = is_reported(threads.Mounted(thread, heap.references()))
                        ? threads.Mounted(thread, heap.references())
                        : carrier;
    known.clear();
    for (const Address each : {carrier, owner}) {
      heap.Stacks().ForEachFrom(heap.NodeAt(each), [&](Node to, Edge /*edge*/) { known.push_back(to); });
    }
    std::sort(known.begin(), known.end());

    const bool whole = frames.ForEachCompiled(thread, [&](const CompiledFrame& frame) {
      const Address method_id = frames.code().MethodId(frame.blob);
      if (owner != carrier && frames.code().IsNativeMethod(frame.blob) &&
          heap.metadata().MethodName(method_id) == "jdk.internal.vm.Continuation.enterSpecial") {
        owner = carrier;
      }
      for (const FrameSlot& slot : frame.references) {
        const Address object =
            slot.narrow ? references.Narrow(slot.address) : references.OfThread(slot.address);
        // Compiled code may keep a null as the base of narrow references.
        if (object == 0 || object == references.base) continue;
        if (std::binary_search(known.begin(), known.end(), heap.NodeAt(object))) continue;
        roots.push_back({object, heap.Read(heap.NodeAt(object)).bytes, owner, RootKind::kJvm, method_id});
      }
    });
    unread += whole ? 0 : 1;
  }
  return unread;
}

}  // namespace heapcensus::hotspot
