#pragma once

#include <optional>

#include "analysis/class_table.h"
#include "hotspot/helper_process.h"
#include "hotspot/parked_threads.h"
#include "hotspot/survey.h"
#include "jvmti/walk.h"

namespace heapcensus::hotspot {

/// The one FollowReferences that gives the snapshot engine its safepoint and its roots.
///
/// The JVM reports the threads and their stacks first. At the first JNI global reference this forks, and the
/// JVM's process abandons the walk, which ends the pause. An earlier fork often leaves the helper a held
/// allocator lock; a later one makes JDK 8 to 17 pass over the whole heap. The helper lets the JVM's code
/// report the other roots, and knows that it has them all when the walk turns to the probe, which is the
/// calling thread's own object.
class ForkingWalk {
 public:
  ForkingWalk(const SnapshotPlan& plan, const Question& question, Budget& budget, HelperProcess& helper);

  /// Returns in the JVM's process only, with the helper running. Throws a Failure otherwise.
  void Run(Jvm jvm);

  std::uint64_t bytes_used() const { return roots_.size() * sizeof(ReportedRoot); }

 private:
  struct Sighting {
    jvmtiHeapReferenceKind kind;
    ReportedRoot object;
    bool is_probe;
    bool has_referrer;
    bool from_guard;
  };

  static jint JNICALL OnReference(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo* info,
                                  jlong class_tag, jlong referrer_class_tag, jlong size, jlong* tag,
                                  jlong* referrer_tag, jint length, void* data);
  jint BeforeFork(const Sighting& sighting, jlong& tag);
  bool Fork();
  jint InHelper(const Sighting& sighting) noexcept;
  jint OnLaterRoot(const Sighting& sighting);
  jint OnEdge(const Sighting& sighting);
  [[noreturn]] void Analyse();

  const SnapshotPlan& plan_;
  Layout layout_;
  const Question& question_;
  Budget& budget_;
  HelperProcess& helper_;
  Walk walk_;

  jobject probe_handle_ = nullptr;
  Address probe_ = 0;
  Address thread_ = 0;
  bool has_guard_ = false;
  bool in_helper_ = false;
  MappedVector<ReportedRoot> roots_;
  std::optional<ParkedThreads> parked_;
};

}  // namespace heapcensus::hotspot
