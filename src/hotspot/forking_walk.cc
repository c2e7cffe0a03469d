#include "hotspot/forking_walk.h"

#include "base/failure.h"
#include "hotspot/callback_address.h"
#include "hotspot/fault_hook.h"
#include "hotspot/helper_analysis.h"
#include "jvmti/root_kinds.h"

namespace heapcensus::hotspot {
namespace {

constexpr jlong kProbeTag = 1;
// The guard is a root that the walk would visit last. Should the helper get there, it exits: returning
// from the walk would run the JVM's own code in a process that has none of its threads.
constexpr jlong kGuardTag = 2;

constexpr int kFirstJdkThatRebuildsObjects = 16;
constexpr int kFirstJdkWithVirtualThreads = 19;

}  // namespace

ForkingWalk::ForkingWalk(const SnapshotPlan& plan, const Question& question, Budget& budget,
                         HelperProcess& helper)
    : plan_(plan),
      layout_(plan.layout),
      question_(question),
      budget_(budget),
      helper_(helper),
      walk_(budget) {}

void ForkingWalk::Run(Jvm jvm) {
  const OwnedEnv env = NewTaggingEnv(jvm.vm);
  GlobalRefs held(jvm.jni);
  {
    const LocalFrame frame(jvm.jni);
    jthread self = nullptr;
    Check(env->GetCurrentThread(&self), "GetCurrentThread");
    probe_handle_ = held.Hold(self);
  }
  Check(env->SetTag(probe_handle_, kProbeTag), "SetTag");
  jvmtiHeapCallbacks callbacks{};
  callbacks.heap_reference_callback = OnReference;
  walk_.Run("FollowReferences", [&] { return env->FollowReferences(0, nullptr, nullptr, &callbacks, this); });
  if (!helper_.started()) Mismatch("its walk reported no JNI global reference");
}

// NOLINTBEGIN(readability-non-const-parameter): JVMTI sets the signature.
jint ForkingWalk::OnReference(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo* info,
                              jlong /*class_tag*/, jlong /*referrer_class_tag*/, jlong size, jlong* tag,
                              jlong* referrer_tag, jint /*length*/, void* data) {
  auto& self = *static_cast<ForkingWalk*>(data);
  const Sighting sighting{kind,
                          {AddressOfObject(tag, size), static_cast<std::uint64_t>(size), 0, RootKindOf(kind),
                           reinterpret_cast<Address>(MethodOf(kind, info))},
                          *tag == kProbeTag,
                          referrer_tag != nullptr,
                          referrer_tag != nullptr && *referrer_tag == kGuardTag};
  if (self.in_helper_) return self.InHelper(sighting);
  return self.walk_.Callback([&] { return self.BeforeFork(sighting, *tag); });
}

// NOLINTEND(readability-non-const-parameter)

jint ForkingWalk::BeforeFork(const Sighting& sighting, jlong& tag) {
  if (helper_.started()) return JVMTI_VISIT_ABORT;
  if (sighting.object.address == 0) Mismatch("its heap callbacks show no addresses");
  if (sighting.kind == JVMTI_HEAP_REFERENCE_JNI_GLOBAL && has_guard_) {
    return Fork() ? InHelper(sighting) : JVMTI_VISIT_ABORT;
  }

  ReportedRoot root = sighting.object;
  if (IsStackReference(sighting.kind) && thread_ != 0) {
    root.thread = thread_;
  } else if (sighting.kind == JVMTI_HEAP_REFERENCE_THREAD || sighting.kind == JVMTI_HEAP_REFERENCE_OTHER) {
    thread_ = root.address;  // OTHER is a mounted virtual thread.
    root.kind = RootKind::kThread;
  } else {
    Mismatch("its walk does not start with the threads");
  }
  roots_.push_back(root);
  if (has_guard_ || sighting.kind != JVMTI_HEAP_REFERENCE_THREAD || sighting.is_probe) return 0;
  has_guard_ = true;
  tag = kGuardTag;
  return JVMTI_VISIT_OBJECTS;
}

bool ForkingWalk::Fork() {
  ReachStage(Stage::kBeforeFork, layout_);
  const FreeSpace& free_space = plan_.free_space;
  KeptFromFork kept(free_space.is_stable_at_safepoint() ? free_space.Ranges() : std::vector<Range>());
  in_helper_ = helper_.Fork(budget_.time_left());
  if (!in_helper_) return false;
  const Status status = Guarded([&] {
    kept.FillHoles();
    ReachStage(Stage::kForked, layout_);
    for (const Range& range : free_space.Ranges()) ReleasePages(range);
  });
  if (!status.ok()) ReplyAndExit(status, 0, helper_.write_end());
  return true;
}

jint ForkingWalk::InHelper(const Sighting& sighting) noexcept {
  jint answer = 0;
  const Status status = Guarded([&] {
    if (sighting.from_guard) Mismatch("its walk left the path that was set for it");
    answer = sighting.has_referrer ? OnEdge(sighting) : OnLaterRoot(sighting);
  });
  if (!status.ok()) ReplyAndExit(status, 0, helper_.write_end());
  return answer;
}

jint ForkingWalk::OnLaterRoot(const Sighting& sighting) {
  const ReportedRoot& root = sighting.object;
  if (sighting.kind == JVMTI_HEAP_REFERENCE_JNI_GLOBAL && sighting.is_probe && probe_ == 0) {
    probe_ = root.address;  // Our own reference, so no root.
    return JVMTI_VISIT_OBJECTS;
  }
  if (!IsStackReference(sighting.kind)) {
    roots_.push_back(root);
  } else if (parked_) {  // Else the probe is a mounted virtual thread, whose stack is known.
    parked_->OnStackRoot(root);
  }
  return 0;
}

jint ForkingWalk::OnEdge(const Sighting& sighting) {
  if (sighting.kind != JVMTI_HEAP_REFERENCE_CLASS) {
    return parked_ && parked_->OnField(sighting.object.address) ? JVMTI_VISIT_OBJECTS : 0;
  }
  if (!parked_) {
    HeapReader heap(layout_, {roots_.begin(), roots_.size()});
    if (heap.NodeOfHandle(probe_handle_) != heap.NodeAt(probe_))
      Mismatch("its heap callbacks show the wrong addresses");
    if (layout_.jdk >= kFirstJdkWithVirtualThreads &&
        heap.metadata().IsInitialized("java/lang/VirtualThread")) {
      parked_.emplace(std::move(heap), probe_, roots_);
    }
  }
  if (!parked_ || !parked_->OnStackEnd()) Analyse();
  return 0;
}

void ForkingWalk::Analyse() {
  std::vector<std::string> notes;
  if (layout_.jdk < kFirstJdkThatRebuildsObjects) {
    notes.emplace_back(
        "on this JDK, what a running method holds only through an object that the JIT compiler optimised "
        "away is not counted");
  }
  if (parked_ && parked_->decoded_by_jvm() > 0) {
    notes.push_back(
        fmt::format("in {} recently parked virtual threads, what is held only through an object that the JIT "
                    "compiler optimised away is not counted",
                    parked_->decoded_by_jvm()));
  }
  // The analysis gets a fresh reader, since the JVM's barriers may have moved objects under the first.
  parked_.reset();
  RingOfThread(0).count = 0;  // Its visits point into the first reader.
  AnalyseAndExit(layout_, {roots_.begin(), roots_.size()}, question_, notes, budget_, helper_.write_end());
}

}  // namespace heapcensus::hotspot
