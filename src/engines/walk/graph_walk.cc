#include "engines/walk/graph_walk.h"

#include "jvmti/root_kinds.h"

namespace heapcensus {
namespace {

jlong DetailOf(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo* info) {
  switch (kind) {
    case JVMTI_HEAP_REFERENCE_FIELD:
    case JVMTI_HEAP_REFERENCE_STATIC_FIELD:
      return info->field.index;
    case JVMTI_HEAP_REFERENCE_STACK_LOCAL:
      return info->stack_local.thread_tag;
    case JVMTI_HEAP_REFERENCE_JNI_LOCAL:
      return info->jni_local.thread_tag;
    default:
      return 0;
  }
}

}  // namespace

GraphWalk::GraphWalk(Jvm jvm, StoredGraph& graph, const AddressSource* addresses, Budget& budget,
                     MemoryGauge& gauge, const WalkGuard& guard)
    : env_(NewTaggingEnv(jvm.vm)),
      pinned_(jvm.jni),
      graph_(graph),
      addresses_(addresses),
      budget_(budget),
      gauge_(gauge),
      walk_(budget, guard) {}

Node GraphWalk::Enrol(jobject global_reference) {
  Node node = NodeOf(global_reference);
  if (node == kNoNode) {
    node = graph_.AddObject(0, 0);
    own_references_.push_back(0);
    Check(env_->SetTag(global_reference, static_cast<jlong>(node + 1)), "SetTag");
  }
  ++own_references_[node];
  return node;
}

Node GraphWalk::Pin(jobject object) {
  const Node node = NodeOf(object);
  return node != kNoNode ? node : Enrol(pinned_.Hold(object));
}

void GraphWalk::Run(Millis spare) {
  spare_ = spare;
  jvmtiHeapCallbacks callbacks{};
  callbacks.heap_reference_callback = OnReference;

  walk_.Run("FollowReferences",
            [&] { return env_->FollowReferences(0, nullptr, nullptr, &callbacks, this); });
  RecordWaiting(0);
  gauge_.Note();
}

jint GraphWalk::OnReference(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo* info, jlong class_tag,
                            jlong /*referrer_class_tag*/, jlong size, jlong* tag, jlong* referrer_tag,
                            jint /*length*/, void* data) {
  auto& self = *static_cast<GraphWalk*>(data);
  return self.walk_.Callback([&] {
    const bool has_referrer = referrer_tag != nullptr;
    self.Take({kind, has_referrer, DetailOf(kind, info), class_tag, size, *tag,
               has_referrer ? *referrer_tag : 0, 0, 0, MethodOf(kind, info)},
              tag, referrer_tag);
    // Weak referents too: which field is one is settled afterwards, when late classes are known as well.
    return JVMTI_VISIT_OBJECTS;
  });
}

void GraphWalk::Take(ReportedReference reference, jlong* tag, const jlong* referrer_tag) {
  if (++sightings_ % 4096 == 0) CheckBudgets();
  if (addresses_ != nullptr) {
    reference.address = addresses_->of_object(tag, reference.size);
    if (reference.has_referrer) {
      reference.referrer_address =
          referrer_tag == tag ? reference.address : addresses_->of_referrer(referrer_tag);
    }
  }
  const bool needs_a_tag =
      addresses_ == nullptr || (reference.kind == JVMTI_HEAP_REFERENCE_CLASS && *tag == 0);
  if (needs_a_tag) {
    RecordWaiting(0);
    Record(reference);
    *tag = reference.tag;
    return;
  }
  // The others wait in line while their parts of the address table arrive from memory.
  RecordWaiting(kLineLength - 1);
  line_[joined_line_++ % kLineLength] = reference;
  const ReportedReference& halfway = line_[(joined_line_ + kLineLength / 2) % kLineLength];
  const auto new_address = [](const ReportedReference& s) {
    return s.kind == JVMTI_HEAP_REFERENCE_CLASS ? s.referrer_address : s.address;
  };
  tags_by_address_.PrefetchIndex(new_address(reference));
  __builtin_prefetch(&tags_by_address_.TagAt(new_address(halfway)));
}

void GraphWalk::RecordWaiting(std::size_t leave) {
  while (joined_line_ - left_line_ > leave) Record(line_[left_line_++ % kLineLength]);
}

void GraphWalk::Record(ReportedReference& reference) {
  const Node node = Identify(reference);
  if (!reference.has_referrer) return RecordRoot(reference, node);

  past_roots_ = true;
  const Node referrer = IdentifyReferrer(reference);
  for (const auto& [local, edge] : unclaimed_locals_) graph_.AddEdge(referrer, local, edge);
  unclaimed_locals_.clear();

  const auto field = static_cast<std::uint32_t>(reference.detail);
  switch (reference.kind) {
    case JVMTI_HEAP_REFERENCE_CLASS:
      // The class may have loaded since the classes were tagged.
      reference.tag = static_cast<jlong>(node + 1);
      return graph_.SetObject(referrer, static_cast<ClassId>(node + 1), graph_.Read(referrer).bytes);
    case JVMTI_HEAP_REFERENCE_FIELD:
      return graph_.AddEdge(referrer, node, {EdgeKind::kField, field});
    case JVMTI_HEAP_REFERENCE_STATIC_FIELD:
      return graph_.AddEdge(referrer, node, {EdgeKind::kStaticField, field});
    case JVMTI_HEAP_REFERENCE_ARRAY_ELEMENT:
      return graph_.AddEdge(referrer, node, {EdgeKind::kElement});
    default:
      return graph_.AddEdge(referrer, node, {EdgeKind::kInternal});
  }
}

void GraphWalk::RecordRoot(const ReportedReference& reference, Node node) {
  if (!IsStackReference(reference.kind)) {
    const bool ours = reference.kind == JVMTI_HEAP_REFERENCE_JNI_GLOBAL && node < own_references_.size() &&
                      own_references_[node] > 0;
    if (ours) {
      --own_references_[node];
    } else {
      graph_.AddRoot({last_root_ = node, RootKindOf(reference.kind)});
    }
    return;
  }
  const jlong thread_tag = reference.detail;
  if (frames_.empty() || frames_.back() != reference.method) frames_.push_back(reference.method);
  const Edge edge{EdgeKind::kStack, static_cast<std::uint32_t>(frames_.size() - 1)};
  // Where the thread has no tag yet, a running thread is reported just before its frames, and a parked
  // virtual thread's own references come just after them.
  if (thread_tag != 0) {
    graph_.AddEdge(static_cast<Node>(thread_tag - 1), node, edge);
  } else if (past_roots_) {
    unclaimed_locals_.emplace_back(node, edge);
  } else if (last_root_ != kNoNode) {
    graph_.AddEdge(last_root_, node, edge);
  } else {
    graph_.AddRoot({node, RootKind::kJvm});
  }
}

Node GraphWalk::Identify(ReportedReference& reference) {
  const auto class_tag = static_cast<ClassId>(reference.class_tag);
  const auto bytes = static_cast<std::uint64_t>(reference.size);
  const auto node_for = [&]<class Tag>(Tag& tag) {
    if (tag == 0) tag = static_cast<Tag>(graph_.AddObject(class_tag, bytes) + 1);
    return static_cast<Node>(tag - 1);
  };
  const Node node = addresses_ == nullptr ? node_for(reference.tag) : node_for(TagByAddress(reference));
  if (node < own_references_.size() && graph_.Read(node).bytes == 0) graph_.SetObject(node, class_tag, bytes);
  return node;
}

/// The tagged objects calibrate the addresses all through the walk: each must keep one, its own.
std::uint32_t& GraphWalk::TagByAddress(const ReportedReference& reference) {
  if (reference.address == 0 || reference.address % 8 != 0) throw AddressesUnusable();
  std::uint32_t& tag = tags_by_address_.TagAt(reference.address);
  const auto tagged = static_cast<Node>(reference.tag - 1);
  const bool first_sight = tag == 0 && tagged < own_references_.size() && graph_.Read(tagged).bytes == 0;
  if (first_sight) tag = static_cast<std::uint32_t>(reference.tag);
  if (reference.tag != 0 && reference.tag != tag) throw AddressesUnusable();
  return tag;
}

Node GraphWalk::IdentifyReferrer(const ReportedReference& reference) {
  jlong tag = reference.referrer_tag;
  if (addresses_ != nullptr) {
    const jlong by_address = tags_by_address_.TagAt(reference.referrer_address);
    if (by_address == 0 || (tag != 0 && tag != by_address)) throw AddressesUnusable();
    tag = by_address;
  }
  if (tag == 0) throw std::logic_error("FollowReferences expanded an object that it never reported");
  return static_cast<Node>(tag - 1);
}

void GraphWalk::CheckBudgets() {
  budget_.CheckTime();
  // After an abort the JVM restores object headers, and later frees the tags; both stall the application.
  const Millis paused = walk_.paused();
  budget_.CheckPause(paused, spare_ + paused / 4);
  if (sightings_ % 65536 == 0) gauge_.Check();
}

}  // namespace heapcensus
