#include "engines/walk/live_instances.h"

#include "analysis/traversal/marks.h"
#include "engines/walk/graph_capture.h"
#include "graph/class_list.h"

namespace heapcensus {
namespace {

constexpr jlong kChosen = -1;

/// GetObjectsWithTags compares every tagged object with every tag asked for, so the chosen ones get one tag.
jint JNICALL Choose(jlong /*class_tag*/, jlong /*size*/, jlong* tag, jint /*length*/, void* chosen) {
  if (*tag > 0 && static_cast<const NodeSet*>(chosen)->Contains(static_cast<Node>(*tag - 1))) *tag = kChosen;
  return 0;
}

}  // namespace

jobjectArray LiveInstances(Jvm jvm, jclass type, Budget& budget, const WalkGuard& guard) {
  JNIEnv& jni = jvm.jni;
  MemoryGauge gauge(budget);
  ClassCatalog catalog(jvm, budget, 0);
  StoredGraph graph;
  GraphWalk walk(jvm, graph, nullptr, budget, gauge, guard);
  CaptureGraph(jvm, catalog, graph, walk, Millis::zero());
  Supervisor unsupervised;
  std::vector<ClassInfo> classes;
  for (ClassId id = 0; id < graph.ClassCount(); ++id) classes.push_back(graph.Describe(id));
  std::vector<bool> wanted(classes.size());
  // A primitive type is no loaded class.
  if (const jlong tag = TagOf(catalog.env(), type); tag > 0)
    wanted.at(static_cast<std::size_t>(tag - 1)) = true;
  AddSubtypes(
      classes, [&](ClassId id) { return wanted[id] && classes[id].is_abstract; }, wanted);
  NodeSet chosen(graph.NodeLimit());
  Mark(graph, unsupervised).live.ForEach([&](Node node) {
    if (wanted[graph.Read(node).class_id]) chosen.Insert(node);
  });

  jvmtiEnv& env = walk.env();
  jvmtiHeapCallbacks callbacks{};
  callbacks.heap_iteration_callback = Choose;
  Check(env.IterateThroughHeap(JVMTI_HEAP_FILTER_UNTAGGED, nullptr, &callbacks, &chosen),
        "IterateThroughHeap");

  GlobalRefs held(jni);
  jobject result = nullptr;
  {
    LocalFrame frame(jni);
    VmBuffer<jobject> objects(env);
    Check(env.GetObjectsWithTags(1, &kChosen, objects.OutCount(), objects.Out(), nullptr),
          "GetObjectsWithTags");
    frame.Admit(objects.items().size());
    const auto count = static_cast<jsize>(objects.items().size());
    jobjectArray array = jni.NewObjectArray(count, catalog.BootClass("java.lang.Object"), nullptr);
    CheckJni(jni, "making the list of instances");
    for (jsize i = 0; i < count; ++i) {
      jni.SetObjectArrayElement(array, i, objects.data()[i]);
      CheckJni(jni, "filling the list of instances");
    }
    result = held.Hold(array);
  }
  return static_cast<jobjectArray>(jni.NewLocalRef(result));
}

}  // namespace heapcensus
