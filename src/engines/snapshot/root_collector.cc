#include "engines/snapshot/root_collector.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>

#include "base/failure.h"
#include "base/text.h"
#include "hotspot/frame_roots.h"
#include "jvmti/root_kinds.h"

namespace heapcensus::snapshot {
namespace {

constexpr int kFirstJdkWithVirtualThreads = 19;

}  // namespace

bool RootCollector::IsPastThreads(const Sighting& sighting) {
  // Among the threads, OTHER is a mounted virtual thread.
  return !IsStackReference(sighting.kind) && sighting.kind != JVMTI_HEAP_REFERENCE_THREAD &&
         sighting.kind != JVMTI_HEAP_REFERENCE_OTHER;
}

std::optional<jint> RootCollector::Take(const Sighting& sighting) {
  past_threads_ = past_threads_ || IsPastThreads(sighting);
  if (!past_threads_) return TakeOfThreads(sighting);
  if (probe_ == 0) hotspot::Mismatch("its walk does not start with the threads");
  if (sighting.has_referrer) return TakeEdge(sighting);
  if (!IsStackReference(sighting.kind)) {
    roots_.push_back(sighting.object);
  } else if (parked_) {
    parked_->OnStackRoot(sighting.object);
  } else {
    hotspot::Mismatch("its walk reports a stack apart from its thread");
  }
  return 0;
}

jint RootCollector::TakeOfThreads(const Sighting& sighting) {
  if (IsOwnLocal(sighting)) return 0;
  hotspot::ReportedRoot root = sighting.object;
  if (IsStackReference(sighting.kind)) {
    root.thread = thread_;
  } else {
    thread_ = root.address;
    root.kind = RootKind::kThread;
  }
  roots_.push_back(root);
  if (sighting.kind != JVMTI_HEAP_REFERENCE_THREAD || ++threads_seen_ > 2) return 0;
  if (threads_seen_ == 2) probe_ = root.address;
  return JVMTI_VISIT_OBJECTS;
}

bool RootCollector::IsOwnLocal(const Sighting& sighting) {
  if (sighting.kind != JVMTI_HEAP_REFERENCE_JNI_LOCAL) return false;
  if (own_objects_.empty()) {
    for (jobject local : own_locals_)
      own_objects_.push_back(hotspot::Load(reinterpret_cast<hotspot::Address>(local)));
    std::ranges::sort(own_objects_);
  }
  return std::ranges::binary_search(own_objects_, sighting.object.address);
}

std::optional<jint> RootCollector::TakeEdge(const Sighting& sighting) {
  if (sighting.kind != JVMTI_HEAP_REFERENCE_CLASS) {
    return parked_ && parked_->OnField(sighting.object.address) ? JVMTI_VISIT_OBJECTS : 0;
  }
  // An object's first edge leads to its class.
  if (!parked_) {
    AddWhatTheWalkHides();
  } else if (parked_->awaits_field()) {
    hotspot::Mismatch("its walk left the path that was set for it");
  }
  if (parked_ && parked_->OnStackEnd()) return 0;
  if (parked_ && parked_->decoded_by_jvm() > 0) {
    notes_.push_back(fmt::format(
        "in {}, what is held only through an object that the JIT compiler optimised away is not counted",
        Counted(parked_->decoded_by_jvm(), "recently parked virtual thread",
                "recently parked virtual threads")));
  }
  parked_.reset();
  hotspot::RingOfThread(0).count = 0;  // Its visits point into readers that are gone.
  return std::nullopt;
}

void RootCollector::AddWhatTheWalkHides() {
  const hotspot::HeapReader heap(layout_, roots());
  const hotspot::JavaThreads& threads = survey_.plan.value().threads;
  const auto is_probe = [&](hotspot::Address thread) {
    return threads.Object(thread, heap.references()) != 0 &&
           heap.NodeAt(threads.Object(thread, heap.references())) == heap.NodeAt(probe_);
  };
  if (!std::ranges::any_of(threads.All(), is_probe))
    hotspot::Mismatch("its heap callbacks show the wrong addresses");
  if (survey_.stacks) {
    if (const std::uint64_t unread = hotspot::AddFrameRoots(threads, survey_.stacks->frames, heap, roots_);
        unread > 0) {
      notes_.push_back(
          fmt::format("on {}, what is held only through an object that the JIT compiler optimised away may "
                      "not be counted",
                      Counted(unread, "thread's stack", "threads' stacks")));
    }
  } else if (!survey_.walks_rebuild_objects) {
    notes_.emplace_back(
        "on this JVM, what is held only through an object that the JIT compiler optimised away is not "
        "counted");
  }
  if (survey_.jdk >= kFirstJdkWithVirtualThreads &&
      heap.metadata().IsInitialized("java/lang/VirtualThread")) {
    parked_.emplace(hotspot::HeapReader(layout_, roots()), probe_, roots_);
  }
}

}  // namespace heapcensus::snapshot
