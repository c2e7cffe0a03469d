#include "engines/snapshot/root_walker.h"

#include <algorithm>
#include <cstdint>
#include <span>

#include "hotspot/callback_address.h"
#include "hotspot/walk_filter.h"
#include "jvmti/root_kinds.h"
#include "jvmti/walk.h"

namespace heapcensus::snapshot {
namespace {

// The first is `main`, which may end. The next two never do.
constexpr std::size_t kThreadsTagged = 3;

struct Listener {
  Walk walk;
  const std::function<jint(const ReportedReference&)>& see;
};

// NOLINTBEGIN(readability-non-const-parameter): JVMTI sets the signature.
jint JNICALL OnReference(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo* info, jlong /*class_tag*/,
                         jlong /*referrer_class_tag*/, jlong size, jlong* tag, jlong* referrer_tag,
                         jint /*length*/, void* data) {
  auto& listener = *static_cast<Listener*>(data);
  const hotspot::ReportedRoot object{hotspot::AddressOfObject(tag, size), static_cast<std::uint64_t>(size), 0,
                                     RootKindOf(kind), reinterpret_cast<Address>(MethodOf(kind, info))};
  return listener.walk.Callback([&] { return listener.see({kind, object, referrer_tag != nullptr}); });
}
// NOLINTEND(readability-non-const-parameter)

}  // namespace

RootWalker::RootWalker(JavaVM& vm, bool walks_rebuild_objects)
    : env_(NewTaggingEnv(vm)), walks_rebuild_objects_(walks_rebuild_objects) {
  callbacks_.heap_reference_callback = OnReference;
}

std::size_t RootWalker::TagOldestThreads(JNIEnv& jni) const {
  LocalFrame frame(jni);
  const std::vector<jthread> threads = AllThreads(*env_, frame);
  if (walks_rebuild_objects_) {
    for (jthread thread : std::span(threads).first(std::min(threads.size(), kThreadsTagged)))
      Check(env_->SetTag(thread, 1), "SetTag");
  }
  return threads.size();
}

void RootWalker::Walk(Budget& budget, const std::function<jint(const ReportedReference&)>& see) const {
  Listener listener{heapcensus::Walk(budget, {}), see};
  const jint filter = walks_rebuild_objects_ ? JVMTI_HEAP_FILTER_UNTAGGED : 0;

  listener.walk.Run("FollowReferences",
                    [&] { return env_->FollowReferences(filter, nullptr, nullptr, &callbacks_, &listener); });
}

void RootWalker::ShowAll(const hotspot::LibraryImage& library) const {
  if (walks_rebuild_objects_) hotspot::LiftWalkFilter(library, callbacks_);
}

}  // namespace heapcensus::snapshot
