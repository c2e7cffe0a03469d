#include "hprof/writer/write_dump.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "analysis/objects/secrets.h"
#include "base/java_names.h"
#include "graph/collection_table.h"
#include "hprof/writer/record_writer.h"

namespace heapcensus::hprof {
namespace {

constexpr std::uint32_t kEmptyTrace = 1;
constexpr std::uint32_t kLeftOut = ~std::uint32_t{0};  // In place of a field's key.
constexpr std::size_t kMostStatics = 0xffff;

unsigned BytesInFile(ValueType type) { return type == ValueType::kReference ? 8 : WidthOf(type); }

class DumpWriter {
 public:
  DumpWriter(LiveHeap& live, Contents contents, DumpSink& sink)
      : live_(live),

        values_(contents != Contents::kNone),
        masks_(contents == Contents::kMasked),
        out_(sink),
        kept_(live_.NewSet()),
        masked_(masks_ ? Secrets(live_).Arrays() : live_.NewSet()) {}

  std::uint64_t Run() {
    if (!values_) FindKeptValues();
    for (ClassId id = 0; id < live_.classes.size(); ++id) {
      if (live_.marks.by_class[id].count > 0 || live_.IsLive(live_.ClassObject(id))) AddClass(id);
    }
    WriteTraces();
    ShareOutHandles();
    for (ClassId id = 0; id < classes_.size(); ++id) {
      if (classes_[id].id != 0) WriteClass(id);
    }
    // First, so that a dump that is cut short still has them.
    WriteRoots();
    Pacer pacer(live_.supervisor);
    live_.marks.live.ForEach([&](Node node) {
      pacer.Step();
      WriteObject(node);
    });
    out_.Finish();
    return arrays_cut_;
  }

 private:
  struct Slot {
    FieldSpec field;
    bool is_kept;  // Also in a dump without values.
    bool is_secret;
  };

  struct Class {
    std::uint64_t id = 0;
    std::uint64_t field_bytes = 0;
    bool is_array = false;
    std::vector<Slot> slots;
    std::vector<Node> handles;  // What the JVM holds for its loader, which a dump has no other place for.
  };

  std::uint64_t IdOf(Node node) const { return live_.IsLive(node) ? live_.AddressOf(node) : 0; }

  std::uint64_t StringId(const std::string& text) {
    const auto [found, is_new] = strings_.emplace(text, strings_.size() + 1);
    if (is_new) {
      out_.BeginRecord(kString, 8 + text.size());
      out_.PutId(found->second);
      out_.PutBytes(text);
    }
    return found->second;
  }

  void FindKeptValues() {
    StringId(std::string(kNoValuesMark));
    StringId(std::string(kNoValuesField));
    constexpr std::array<std::string_view, 3> kBases{"java.lang.Thread", "java.lang.ClassLoader",
                                                     "java.util.concurrent.LinkedBlockingQueue"};
    live_.ForEachInstance(
        [&](ClassId id) {
          const std::vector<std::string> lineage = live_.ReadLayout(id).lineage;
          return std::ranges::find_first_of(lineage, kBases) != lineage.end();
        },
        [&](Node node) {
          // A subclass may have a field of that name too.
          const std::vector<FieldSpec>& fields = live_.LayoutOf(live_.ClassOf(node)).fields;
          const auto field = std::find_if(fields.rbegin(), fields.rend(), [&](const FieldSpec& each) {
            return each.name == (live_.IsA(node, kBases[2]) ? "count" : "name");
          });
          const Node held = live_.Follow(node, field == fields.rend() ? nullptr : &*field);
          for (const Node each : {held, live_.Follow(held, "value")}) {
            if (each != kNoNode) kept_.Insert(each);
          }
        });
  }

  void AddClass(ClassId id) {
    if (id >= classes_.size()) classes_.resize(id + 1);
    if (classes_[id].id != 0) return;
    const ClassLayout layout = live_.ReadLayout(id);
    // A class from the JVM's archive may have instances before it is loaded. No object has so low an address.
    const Node object = id < live_.classes.size() ? live_.ClassObject(id) : kNoNode;
    Class& added = classes_[id] = {live_.IsLive(object) ? IdOf(object) : std::uint64_t{id + 1} * 8,
                                   0,
                                   IsArrayName(layout.lineage[0]),
                                   {},
                                   {}};
    for (const FieldSpec& field : layout.fields) {
      const std::string& declarer = layout.lineage[field.declarer];
      added.field_bytes += BytesInFile(field.type);
      added.slots.push_back(
          {field, IsCountField(declarer, field.name),
           masks_ && Secrets::IsField(layout, field.name) && field.type >= ValueType::kInt});
      if (declarer == "java.lang.ref.Reference" && field.name == "discovered")
        added.slots.back().field.key = kLeftOut;
      if (field.declarer == 0) StringId(field.name);
      added.slots.back().field.name = {};
    }
    for (const FieldSpec& field : layout.statics) StringId(field.name);
    if (live_.IsLive(object)) {
      live_.ForEachEdge(object, [&](Node /*to*/, Edge edge) {
        if (edge.kind == EdgeKind::kField) StringId('<' + live_.FieldName(object, edge) + '>');
      });
    }
    const std::uint64_t name = StringId(InternalNameOf(layout.lineage[0]));
    out_.BeginRecord(kLoadClass, 24);
    out_.Put(id + 1, 4);
    out_.PutId(added.id);
    out_.Put(kEmptyTrace, 4);
    out_.PutId(name);
    serials_.emplace(layout.lineage[0], id + 1);
    if (layout.super) AddClass(*layout.super);
  }

  std::uint64_t FrameId(const StackFrame& frame) {
    const auto [found, is_new] =
        frames_.emplace(std::tuple(frame.method + frame.signature, frame.line), frames_.size() + 1);
    if (!is_new) return found->second;
    const std::size_t dot = frame.method.rfind('.');
    const auto serial = serials_.find(frame.method.substr(0, dot));
    const std::array strings{StringId(frame.method.substr(dot + 1)),
                             StringId(frame.signature.empty() ? "()V" : frame.signature),
                             StringId(frame.file.empty() ? "Unknown Source" : frame.file)};
    out_.BeginRecord(kFrame, 40);
    out_.PutId(found->second);
    for (const std::uint64_t string : strings) out_.PutId(string);
    out_.Put((serial == serials_.end() ? serials_.begin() : serial)->second, 4);
    out_.Put(frame.native ? static_cast<std::uint32_t>(kNativeLine) : frame.line.value_or(0), 4);
    return found->second;
  }

  void WriteTrace(std::uint32_t serial, std::uint32_t thread, const std::vector<StackFrame>& frames) {
    std::vector<std::uint64_t> ids;
    ids.reserve(frames.size());
    for (const StackFrame& frame : frames) ids.push_back(FrameId(frame));
    out_.BeginRecord(kTrace, 12 + 8 * ids.size());
    for (const std::size_t number : {std::size_t{serial}, std::size_t{thread}, ids.size()})
      out_.Put(number, 4);
    for (const std::uint64_t id : ids) out_.PutId(id);
  }

  /// Thread number n has the trace n + 1.
  void WriteTraces() {
    WriteTrace(kEmptyTrace, 0, {});
    StringId(std::string(kKeptByJvm));
    NodeSet threads = live_.NewSet();
    const auto add = [&](Node thread) {
      if (!live_.IsLive(thread) || !threads.Insert(thread)) return;
      threads_.push_back(thread);
      std::vector<StackFrame> frames = live_.FramesOf(thread);
      live_.Stacks().ForEachFrom(thread, [&](Node /*to*/, Edge edge) {
        // A local variable is known by its method, so it goes to the outermost frame of that.
        const std::string method = live_.FieldName(thread, edge);
        const auto frame = std::find_if(frames.rbegin(), frames.rend(),
                                        [&](const StackFrame& each) { return each.method == method; });
        depths_.push_back(static_cast<std::uint32_t>(frames.rend() - frame - 1));
      });
      WriteTrace(static_cast<std::uint32_t>(threads_.size()) + kEmptyTrace,
                 static_cast<std::uint32_t>(threads_.size()), frames);
    };
    for (const Root& root : live_.Roots()) {
      if (root.kind == RootKind::kThread) add(root.node);
    }
    for (const SideEdges::Entry& local : live_.Stacks()) add(local.from);
  }

  /// A loader and its classes keep each other alive, so its classes can stand in for it.
  void ShareOutHandles() {
    std::map<Node, std::vector<ClassId>> by_loader;
    for (ClassId id = 0; id < live_.classes.size(); ++id) {
      const ClassInfo& info = live_.classes[id];
      if (live_.IsLive(info.loader_object) && live_.IsLive(live_.ClassObject(id)) && !IsHiddenName(info.name))
        by_loader[info.loader_object].push_back(id);
    }
    for (const auto& entry : by_loader) {
      const Node loader = entry.first;
      const std::vector<ClassId>& ids = entry.second;
      std::size_t turn = 0;
      live_.ForEachEdge(loader, [&](Node to, Edge edge) {
        const ClassId described = live_.Described(to);
        const bool is_own_class =
            described != LiveHeap::kNoClass && live_.classes[described].loader_object == loader;
        if (edge.kind == EdgeKind::kInternal && !is_own_class)
          classes_[ids[turn++ % ids.size()]].handles.push_back(to);
      });
    }
  }

  void WriteClass(ClassId id) {
    const ClassLayout layout = live_.ReadLayout(id);
    const Class& type = classes_[id];
    const bool is_loaded = id < live_.classes.size() && live_.IsLive(live_.ClassObject(id));
    const Node object = is_loaded ? live_.ClassObject(id) : kNoNode;
    const Node loader = is_loaded ? live_.classes[id].loader_object : kNoNode;
    std::vector<std::tuple<std::uint64_t, ValueType, std::uint64_t>> statics;
    const auto add_hidden = [&](const std::string& name, Node to) {
      statics.emplace_back(strings_.at('<' + name + '>'), ValueType::kReference, IdOf(to));
    };
    if (is_loaded) {
      // VisualVM learns the size of a reference from the offsets of fields that these classes keep.
      const bool is_kept = values_ || layout.lineage[0] == "java.lang.Class$Atomic" ||
                           layout.lineage[0] == "java.util.concurrent.FutureTask";
      for (const FieldSpec& field : layout.statics)
        statics.emplace_back(strings_.at(field.name), field.type, ValueOf(object, field, is_kept));
      live_.ForEachEdge(object, [&](Node to, Edge edge) {
        if (edge.kind != EdgeKind::kStaticField && to != loader)
          add_hidden(edge.kind == EdgeKind::kField ? live_.FieldName(object, edge) : "kept by the JVM", to);
      });
    }
    if (!values_ && (layout.lineage[0] == "java.lang.String" || layout.lineage[0] == "java.lang.System"))
      statics.emplace(statics.begin(), strings_.at(std::string(kNoValuesField)), ValueType::kBoolean, 1);
    for (const Node handle : type.handles) add_hidden("kept by the JVM", handle);
    statics.resize(std::min(statics.size(), kMostStatics));

    const auto own_fields =
        static_cast<std::size_t>(std::ranges::count(layout.fields, 0, &FieldSpec::declarer));
    std::uint64_t bytes = 7 * 8 + 4 + 4 + 3 * 2 + own_fields * 9;
    for (const auto& [name, kind, value] : statics) bytes += 9 + BytesInFile(kind);
    out_.BeginItem(kClass, bytes);
    out_.PutId(type.id);
    out_.Put(kEmptyTrace, 4);
    out_.PutId(layout.super ? classes_[*layout.super].id : 0);
    out_.PutId(IdOf(loader));
    out_.PutZeros(std::uint64_t{4} * 8);
    out_.Put(type.field_bytes, 4);
    out_.Put(0, 2);
    out_.Put(statics.size(), 2);
    for (const auto& [name, kind, value] : statics) {
      out_.PutId(name);
      out_.Put(static_cast<std::uint8_t>(kind), 1);
      out_.Put(value, BytesInFile(kind));
    }
    out_.Put(own_fields, 2);
    for (const FieldSpec& field : std::span(layout.fields).first(own_fields)) {
      out_.PutId(strings_.at(field.name));
      out_.Put(static_cast<std::uint8_t>(field.type), 1);
    }
  }

  void WriteRoot(Item tag, Node node, std::initializer_list<std::uint32_t> numbers) {
    out_.BeginItem(tag, 8 + 4 * numbers.size());
    out_.PutId(IdOf(node));
    for (const std::uint32_t number : numbers) out_.Put(number, 4);
  }

  void WriteRoots() {
    std::size_t local = 0;
    for (std::uint32_t serial = 1; serial <= threads_.size(); ++serial) {
      WriteRoot(kThreadRoot, threads_[serial - 1], {serial, serial + kEmptyTrace});
      live_.Stacks().ForEachFrom(threads_[serial - 1], [&](Node to, Edge /*edge*/) {
        WriteRoot(kFrameRoot, to, {serial, depths_[local++]});
      });
    }
    for (const Root& root : live_.Roots()) {
      if (root.kind == RootKind::kJniGlobal) {
        WriteRoot(kJniGlobalRoot, root.node, {0, 0});
      } else if (root.kind != RootKind::kThread) {
        const bool is_class =
            root.kind == RootKind::kBootLoader && live_.Described(root.node) != LiveHeap::kNoClass;
        WriteRoot(is_class                          ? kBootClassRoot
                  : root.kind == RootKind::kMonitor ? kMonitorRoot
                                                    : kUnknownRoot,
                  root.node, {});
      }
    }
  }

  std::uint64_t ValueOf(Node node, const FieldSpec& field, bool is_kept) const {
    if (field.type == ValueType::kReference)
      return field.key == kLeftOut ? 0 : IdOf(live_.ReferenceIn(node, field.key));
    return is_kept ? live_.BitsIn(node, field).value_or(0) : 0;
  }

  void WriteObject(Node node) {
    const ClassId id = live_.ClassOf(node);
    const Class& type = classes_[id];
    if (type.is_array) return WriteArray(node, type);
    if (id == class_class_ && live_.Described(node) != LiveHeap::kNoClass) return;
    out_.BeginItem(kInstance, 24 + type.field_bytes);
    out_.PutId(live_.AddressOf(node));
    out_.Put(kEmptyTrace, 4);
    out_.PutId(type.id);
    out_.Put(type.field_bytes, 4);
    const bool is_kept = values_ || kept_.Contains(node);
    for (const Slot& slot : type.slots)
      out_.Put(ValueOf(node, slot.field, slot.is_kept || (is_kept && !slot.is_secret)),
               BytesInFile(slot.field.type));
  }

  void WriteArray(Node node, const Class& type) {
    const ArrayView array = live_.Array(node).value();
    const bool of_references = array.type == ValueType::kReference;
    const unsigned width = BytesInFile(array.type);

    const std::uint64_t length = std::min<std::uint64_t>(array.length, kLongestArrayBytes / width);
    arrays_cut_ += length < array.length ? 1 : 0;
    out_.BeginItem(of_references ? kObjectArray : kPrimitiveArray,
                   (of_references ? 24 : 17) + length * width);
    out_.PutId(live_.AddressOf(node));
    out_.Put(kEmptyTrace, 4);
    out_.Put(length, 4);
    if (of_references) {
      out_.PutId(type.id);
      for (std::uint32_t i = 0; i < length; ++i) out_.PutId(IdOf(live_.ElementOf(node, i)));
      return;
    }
    out_.Put(static_cast<std::uint8_t>(array.type), 1);
    if (masked_.Contains(node)) return WriteMask(array, length);
    const std::uint64_t written = values_ ? length
                                  : kept_.Contains(node)
                                      ? std::min<std::uint64_t>(length, 2 * kMaxNameLength / width)
                                      : 0;
    if (width == 1) out_.PutBytes({array.data, written});
    for (std::uint64_t i = 0; width > 1 && i < written; ++i) {
      std::uint64_t element = 0;
      std::memcpy(&element, array.data + i * width, width);
      out_.Put(element, width);
    }
    out_.PutZeros((length - written) * width);
  }

  /// Three stars, and letters that depend on the contents and on a number that is kept nowhere. So the search
  /// for waste finds the same copies as in the JVM.
  void WriteMask(const ArrayView& array, std::uint64_t length) {
    std::mt19937_64 letters(std::hash<std::string>()(salt_ + std::string(array.bytes().substr(0, 1 << 16))));
    for (std::uint64_t i = 0; i < length; ++i)
      out_.Put(i < std::min<std::uint64_t>(3, length / 4) ? '*' : 'a' + letters() % 26, WidthOf(array.type));
  }

  LiveHeap& live_;
  bool values_;
  bool masks_;
  RecordWriter out_;
  NodeSet kept_;
  NodeSet masked_;
  const std::string salt_ = std::to_string(std::random_device()()) + std::to_string(std::random_device()());
  std::uint64_t arrays_cut_ = 0;
  const ClassId class_class_ = static_cast<ClassId>(
      std::ranges::find(live_.classes, "java.lang.Class", &ClassInfo::name) - live_.classes.begin());
  std::vector<Class> classes_;
  std::unordered_map<std::string, std::uint64_t> strings_;
  std::map<std::string, std::uint32_t> serials_;
  std::map<std::tuple<std::string, std::optional<std::uint64_t>>, std::uint64_t> frames_;
  std::vector<Node> threads_;
  std::vector<std::uint32_t> depths_;  // Of the locals of those threads, in their order.
};

}  // namespace

std::uint64_t WriteDump(LiveHeap& live, Contents contents, DumpSink& sink) {
  return DumpWriter(live, contents, sink).Run();
}

}  // namespace heapcensus::hprof
