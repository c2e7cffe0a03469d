#pragma once

#include <array>
#include <exception>
#include <vector>

#include "driver/budget.h"
#include "engines/walk/address_table.h"
#include "graph/stored_graph.h"
#include "jvmti/walk.h"

namespace heapcensus {

/// Thrown when an AddressSource contradicts the tags. The walk must be made again without it.
struct AddressesUnusable : std::exception {};

/// Records the heap's objects and references with one FollowReferences. A node's tag is the node plus
/// one. In the recorded graph, an object's class is the tag of its Class object.
class GraphWalk {
 public:
  /// With `addresses`, few objects are tagged and the rest are told apart by address.
  GraphWalk(Jvm jvm, StoredGraph& graph, const AddressSource* addresses, Budget& budget, MemoryGauge& gauge,
            const WalkGuard& guard);

  /// Gives a node to an object that the caller holds by one more global reference, which is no root.
  Node Enrol(jobject global_reference);
  /// Enrols an object under a reference of the walk's own, unless it has a node already.
  Node Pin(jobject object);

  /// Gives up in time to leave `spare` of the pause budget.
  void Run(Millis spare);

  /// For Class objects and enrolled objects; kNoNode if the walk did not meet it.
  Node NodeOf(jobject object) const { return static_cast<Node>(TagOf(*env_, object)) - 1; }

  jvmtiEnv& env() const { return *env_; }
  /// The method of each stack's edge, by the edge's `field`.
  std::vector<jmethodID> TakeFrames() { return std::move(frames_); }

 private:
  /// One callback's arguments, by value.
  struct ReportedReference {
    jvmtiHeapReferenceKind kind;
    bool has_referrer;
    jlong detail;  // A field's index, or the tag of a stack's thread.
    jlong class_tag;
    jlong size;
    jlong tag;
    jlong referrer_tag;
    std::uintptr_t address;
    std::uintptr_t referrer_address;
    jmethodID method;
  };
  static constexpr std::size_t kLineLength = 32;

  static jint JNICALL OnReference(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo* info,
                                  jlong class_tag, jlong referrer_class_tag, jlong size, jlong* tag,
                                  jlong* referrer_tag, jint length, void* data);
  void Take(ReportedReference reference, jlong* tag, const jlong* referrer_tag);
  void RecordWaiting(std::size_t leave);
  void Record(ReportedReference& reference);
  void RecordRoot(const ReportedReference& reference, Node node);
  Node Identify(ReportedReference& reference);
  std::uint32_t& TagByAddress(const ReportedReference& reference);
  Node IdentifyReferrer(const ReportedReference& reference);
  void CheckBudgets();

  OwnedEnv env_;
  GlobalRefs pinned_;
  StoredGraph& graph_;
  const AddressSource* addresses_;
  Budget& budget_;
  MemoryGauge& gauge_;
  Walk walk_;
  Millis spare_{};

  std::vector<std::uint32_t> own_references_;  // By node, for the enrolled ones.
  AddressTable tags_by_address_;
  std::array<ReportedReference, kLineLength> line_{};
  std::uint64_t joined_line_ = 0;
  std::uint64_t left_line_ = 0;
  std::uint64_t sightings_ = 0;
  Node last_root_ = kNoNode;
  bool past_roots_ = false;
  std::vector<std::pair<Node, Edge>> unclaimed_locals_;
  std::vector<jmethodID> frames_;
};

}  // namespace heapcensus
