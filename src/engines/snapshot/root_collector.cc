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

bool IsPastThreads(const ReportedReference& reference) {
  // Among the threads, OTHER is a mounted virtual thread.
  return !IsStackReference(reference.kind) && reference.kind != JVMTI_HEAP_REFERENCE_THREAD &&
         reference.kind != JVMTI_HEAP_REFERENCE_OTHER;
}

}  // namespace

std::optional<jint> RootCollector::Take(const ReportedReference& reference) {
  past_threads_ = past_threads_ || IsPastThreads(reference);
  if (!past_threads_) return TakeOfThreads(reference);
  if (probe_ == 0) hotspot::Mismatch("its walk does not start with the threads");
  if (reference.has_referrer) return TakeEdge(reference);
  if (!IsStackReference(reference.kind)) {
    roots_.push_back(reference.object);
  } else if (parked_) {
    parked_->OnStackRoot(reference.object);
  } else {
    hotspot::Mismatch("its walk reports a stack apart from its thread");
  }
  return 0;
}

jint RootCollector::TakeOfThreads(const ReportedReference& reference) {
  if (IsOwnLocal(reference)) return 0;
  hotspot::ReportedRoot root = reference.object;
  if (IsStackReference(reference.kind)) {
    root.thread = thread_;
  } else {
    thread_ = root.address;
    root.kind = RootKind::kThread;
  }
  roots_.push_back(root);
  if (reference.kind != JVMTI_HEAP_REFERENCE_THREAD || ++threads_seen_ > 2) return 0;
  if (threads_seen_ == 2) probe_ = root.address;
  return JVMTI_VISIT_OBJECTS;
}

bool RootCollector::IsOwnLocal(const ReportedReference& reference) {
  if (reference.kind != JVMTI_HEAP_REFERENCE_JNI_LOCAL) return false;
  if (own_objects_.empty()) {
    for (jobject local : own_locals_) own_objects_.push_back(Load(reinterpret_cast<Address>(local)));
    std::ranges::sort(own_objects_);
  }
  return std::ranges::binary_search(own_objects_, reference.object.address);
}

std::optional<jint> RootCollector::TakeEdge(const ReportedReference& reference) {
  if (reference.kind != JVMTI_HEAP_REFERENCE_CLASS) {
    return parked_ && parked_->OnField(reference.object.address) ? JVMTI_VISIT_OBJECTS : 0;
  }
  // An object's first edge leads to its class.
  if (!parked_) {
    AddWhatTheWalkHides();
  } else if (parked_->awaits_field()) {
    hotspot::Mismatch("its walk left the path that was set for it");
  }
  if (parked_ && parked_->OnStackEnd()) return 0;
  notes_ = frame_roots_.value().Finish();
  parked_.reset();
  frame_roots_.reset();
  hotspot::RingOfThread(0).count = 0;  // Its visits point into readers that are gone.
  return std::nullopt;
}

void RootCollector::AddWhatTheWalkHides() {
  const hotspot::HeapReader heap(layout_, roots());
  const hotspot::JavaThreads& threads = survey_.plan.value().threads;
  const auto is_probe = [&](Address thread) {
    return threads.Object(thread, heap.references()) != 0 &&
           heap.NodeAt(threads.Object(thread, heap.references())) == heap.NodeAt(probe_);
  };
  const std::vector<Address> all = threads.All();
  const auto probe = std::ranges::find_if(all, is_probe);
  if (probe == all.end()) hotspot::Mismatch("its heap callbacks show the wrong addresses");
  frame_roots_.emplace(survey_, heap, roots_, builds_).AddOfRunningThreads(*probe, own_objects_);
  if (survey_.jdk >= kFirstJdkWithVirtualThreads &&
      heap.metadata().IsInitialized("java/lang/VirtualThread")) {
    parked_.emplace(hotspot::HeapReader(layout_, roots()), probe_, roots_, *frame_roots_);
  }
}

}  // namespace heapcensus::snapshot
