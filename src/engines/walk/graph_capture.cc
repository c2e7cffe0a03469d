#include "engines/walk/graph_capture.h"

#include <unordered_map>

#include "base/java_names.h"
#include "base/text.h"
#include "jvmti/fields.h"
#include "jvmti/methods.h"

namespace heapcensus {
namespace {

std::uint32_t IndexOf(const std::vector<Field>& fields, std::string_view name) {
  const auto found =
      std::find_if(fields.begin(), fields.end(), [&](const Field& f) { return f.name == name; });
  if (found == fields.end()) throw std::logic_error("java.lang.ref.Reference has no " + std::string(name));
  return static_cast<std::uint32_t>(found - fields.begin());
}

class Capture {
 public:
  Capture(Jvm jvm, ClassCatalog& catalog, StoredGraph& graph, GraphWalk& walk)
      : jni_(jvm.jni), env_(catalog.env()), catalog_(catalog), graph_(graph), walk_(walk) {}

  void Run(Millis spare) {
    for (const ClassCatalog::Entry& entry : catalog_.entries()) walk_.Enrol(entry.handle);
    FindHiddenEdges();
    NameThreads();
    walk_.Run(spare);
    for (const SideEdges::Entry& hidden : hidden_) graph_.AddEdge(hidden.from, hidden.to, hidden.edge);
    catalog_.Refresh();
    AddClasses();
  }

 private:
  /// FollowReferences skips a Class object's own fields, and a loader's hold on its classes. Without the
  /// second, the list in ClassLoader.classes would seem to retain every static field.
  void FindHiddenEdges() {
    jclass class_class = catalog_.BootClass("java.lang.Class");
    const std::vector<Field> fields = DeclaredFields(env_, class_class);
    const std::uint32_t first_index = FirstFieldIndex(jni_, env_, class_class);
    for (const ClassCatalog::Entry& entry : catalog_.entries()) {
      const LocalFrame frame(jni_);
      const Node node = walk_.NodeOf(entry.handle);
      for (std::uint32_t i = 0; i < fields.size(); ++i) {
        jobject value =
            fields[i].is_instance_reference ? jni_.GetObjectField(entry.handle, fields[i].id) : nullptr;
        if (value != nullptr)
          hidden_.push_back({node, walk_.Pin(value), {EdgeKind::kField, first_index + i}});
      }
      jobject loader = nullptr;
      Check(env_.GetClassLoader(entry.handle, &loader), "GetClassLoader");
      if (loader == nullptr) continue;
      hidden_.push_back({node, walk_.Pin(loader), {}});
      const bool may_unload_alone = IsHiddenName(entry.info.name);
      if (!may_unload_alone) hidden_.push_back({walk_.Pin(loader), node, {}});
    }
  }

  void NameThreads() {
    LocalFrame frame(jni_);
    for (jthread thread : AllThreads(env_, frame)) {
      graph_.NameThread(walk_.Pin(thread), ThreadName(jni_, env_, thread));
    }
  }

  /// A class's id is its position in the catalog; the last id stands for those that are gone.
  void AddClasses() {
    jclass reference = catalog_.BootClass("java.lang.ref.Reference");
    jclass soft = catalog_.BootClass("java.lang.ref.SoftReference");
    jclass finalizer = catalog_.BootClass("java.lang.ref.FinalReference");
    const std::vector<Field> reference_fields = DeclaredFields(env_, reference);

    std::unordered_map<ClassId, ClassId> id_by_tag;
    for (const ClassCatalog::Entry& entry : catalog_.entries()) {
      const LocalFrame frame(jni_);
      StoredGraph::Class added{entry.info, walk_.NodeOf(entry.handle), entry.info.name == "java.lang.Class"};
      jobject loader = nullptr;
      Check(env_.GetClassLoader(entry.handle, &loader), "GetClassLoader");
      if (loader != nullptr) added.info.loader_object = walk_.NodeOf(loader);
      const auto extends = [&](jclass base) { return jni_.IsAssignableFrom(entry.handle, base) == JNI_TRUE; };
      if (extends(reference)) {
        const std::uint32_t first = FirstFieldIndex(jni_, env_, entry.handle);
        (extends(soft) || extends(finalizer) ? added.soft_field : added.weak_field) =
            first + IndexOf(reference_fields, "referent");
        added.ignored_field = first + IndexOf(reference_fields, "discovered");
      }
      const Node object = added.object;
      const ClassId id = graph_.AddClass(std::move(added));
      if (object != kNoNode) id_by_tag[static_cast<ClassId>(object + 1)] = id;
    }
    const ClassId gone = graph_.AddClass({{"(classes that are not loaded)", std::string(kBootLoaderLabel)}});
    graph_.RenumberClasses([&](ClassId tag) {
      const auto found = id_by_tag.find(tag);
      return found == id_by_tag.end() ? gone : found->second;
    });
  }

  JNIEnv& jni_;
  jvmtiEnv& env_;
  ClassCatalog& catalog_;
  StoredGraph& graph_;
  GraphWalk& walk_;
  std::vector<SideEdges::Entry> hidden_;
};

/// The walk records references only, so every field is taken for one.
ClassLayout LayoutOf(JNIEnv& jni, jvmtiEnv& env, jclass type) {
  const LocalFrame frame(jni);
  ClassLayout layout{Lineage(jni, env, type), {}};
  const std::vector<std::string> names = FieldNamesByIndex(jni, env, type);
  for (auto index = static_cast<std::uint32_t>(names.size()); index-- > 0;)
    layout.fields.push_back({names[index], ValueType::kReference, index});
  return layout;
}

StoredGraph::FieldNamer FieldNamer(JNIEnv& jni, const ClassCatalog& catalog) {
  std::unordered_map<ClassId, std::vector<std::string>> known;
  return [&jni, &catalog, known](ClassId id, std::uint32_t field) mutable {
    if (id < catalog.entries().size() && !known.contains(id)) {
      const LocalFrame frame(jni);
      known[id] = FieldNamesByIndex(jni, catalog.env(), catalog.entries()[id].handle);
    }
    return field < known[id].size() ? known[id][field] : "#" + std::to_string(field);
  };
}

}  // namespace

void CaptureGraph(Jvm jvm, ClassCatalog& catalog, StoredGraph& graph, GraphWalk& walk, Millis spare) {
  Capture(jvm, catalog, graph, walk).Run(spare);
  graph.Seal(FieldNamer(jvm.jni, catalog));
  graph.DescribeLayouts([&jni = jvm.jni, &catalog](ClassId id) {
    return id < catalog.entries().size() ? LayoutOf(jni, catalog.env(), catalog.entries()[id].handle)
                                         : ClassLayout{};
  });
  graph.NameFrames([&jni = jvm.jni, &catalog, frames = walk.TakeFrames()](std::uint32_t frame) {
    return MethodName(jni, catalog.env(), frames.at(frame));
  });
}

}  // namespace heapcensus
