#include "analysis/leaks/address_holders.h"

#include <cstring>

#include "base/java_names.h"

namespace heapcensus {
namespace {

class AddressSearch {
 public:
  AddressSearch(const LiveHeap& live, const std::function<bool(std::uint64_t)>& is_candidate,
                const std::function<void(const HeldAddress&)>& visit)
      : live_(live),
        is_candidate_(is_candidate),
        visit_(visit),
        pacer_(live.supervisor),
        longs_(live.classes.size()),
        delegated_(live.NewSet()) {}

  void Run() {
    NodeSet references(live_.NodeLimit());
    std::vector<bool> has_longs(live_.classes.size());
    live_.ForEachInstance(
        [&](ClassId id) {
          const ClassLayout layout = live_.ReadLayout(id);
          for (const FieldSpec& field : layout.fields) {
            // The JVM's own handles.
            if (field.type == ValueType::kLong && field.name != "eetop" &&
                !layout.lineage[field.declarer].starts_with("java.lang.invoke."))
              longs_[id].push_back(field);
          }
          has_longs[id] = (!longs_[id].empty() && layout.lineage[0] != "java.lang.Class") ||
                          layout.lineage[0] == "long[]";
          return std::ranges::count(layout.lineage, "java.lang.ref.PhantomReference") > 0 ||
                 layout.lineage[0] == kFinalizer ||
                 std::ranges::count(layout.fields, "zsRef", &FieldSpec::name) > 0;
        },
        [&](Node node) { references.Insert(node); });
    references.ForEach([&](Node reference) {
      ForEachDelegate(reference, WrapperOf(reference), [&](Node node) { delegated_.Insert(node); });
    });
    ReadStatics();
    // A pool's objects have the addresses of its buffers too, but the buffers own the memory.
    live_.ForEachInstance(
        [&](ClassId id) { return live_.classes[id].name == "java.nio.DirectByteBuffer"; },
        [&](Node node) {
          if (!live_.IsA(live_.Follow(node, "att"), "java.nio.Buffer") && !delegated_.Contains(node))
            Read(node, node, false);
        });
    live_.marks.live.ForEach([&](Node node) {
      pacer_.Step();
      if (has_longs[live_.ClassOf(node)] && !delegated_.Contains(node)) Read(node, node, false);
    });
    for (const bool dead : {false, true}) {
      references.ForEach([&](Node reference) {
        const Node wrapper = WrapperOf(reference);
        if (IsDead(wrapper) == dead)
          ForEachDelegate(reference, wrapper, [&](Node node) { Read(node, wrapper, dead); });
      });
    }
  }

 private:
  /// kNoNode once a collection has cleared it. Up to JDK 8, an Inflater or a Deflater has a finalizer, and
  /// its address in an object of its own.
  Node WrapperOf(Node reference) const {
    const FieldSpec* referent = live_.FieldOf(reference, "referent");
    return referent == nullptr ? reference : live_.ReferenceIn(reference, referent->key);
  }

  bool IsDead(Node wrapper) const {
    return !live_.IsLive(wrapper) || live_.marks.only_soft.Contains(wrapper);
  }

  /// What a cleaner has for its work, or what a finalizer will be run on. A cleaner's links lead to other
  /// cleaners, and what is shared further down is not its own.
  template <class Visit>
  void ForEachDelegate(Node reference, Node wrapper, Visit visit) {
    std::vector<Node> waiting;
    const auto is_own = [&](Node node) {
      return !live_.IsClassObject(node) && !live_.IsA(node, "java.lang.ref.Reference") &&
             !live_.IsThread(live_.ClassOf(node)) && !live_.IsLoader(live_.ClassOf(node));
    };
    if (live_.ClassName(reference) == kFinalizer) {
      if (live_.IsLive(wrapper) && IsDead(wrapper)) waiting.push_back(wrapper);
    } else {
      if (wrapper != reference) visit(reference);
      for (const FieldSpec& field : live_.LayoutOf(live_.ClassOf(reference)).fields) {
        const Node to = live_.Follow(reference, &field);
        const bool is_link =
            field.name == "referent" || field.name == "queue" || field.name == "list" || field.name == "node";
        if (to != kNoNode && !is_link && (wrapper != reference || field.name == "zsRef") && is_own(to))
          waiting.push_back(to);
      }
    }
    while (!waiting.empty()) {
      const Node node = waiting.back();
      waiting.pop_back();
      pacer_.Step();
      visit(node);
      live_.ForEachEdge(node, [&](Node to, Edge edge) {
        if (edge.kind != EdgeKind::kSoft && !live_.marks.shared.Contains(to) && is_own(to))
          waiting.push_back(to);
      });
    }
  }

  void ReadStatics() {
    for (ClassId id = 0; id < live_.classes.size(); ++id) {
      if (!live_.IsLive(live_.ClassObject(id))) continue;
      for (const FieldSpec& field : live_.ReadLayout(id).statics) {
        const std::uint64_t number =
            field.type == ValueType::kLong ? live_.BitsIn(live_.ClassObject(id), field).value_or(0) : 0;
        if (is_candidate_(number))
          visit_({number, live_.ClassObject(id), false,
                  [&] { return live_.classes[id].name + '.' + field.name; }});
      }
    }
  }

  void Read(Node node, Node wrapper, bool is_dead) const {
    const auto take = [&](std::uint64_t number, const std::string& field) {
      // RocksDB's wrappers keep their handle when they are closed.
      if (!is_candidate_(number) || live_.Number(live_.Follow(node, "owningHandle_"), "value") == 0) return;
      visit_({number, wrapper, is_dead, [&] { return NameOf(node, field, wrapper, is_dead); }});
    };
    for (const FieldSpec& field : longs_[live_.ClassOf(node)])
      take(live_.BitsIn(node, field).value_or(0), field.name);
    const std::optional<ArrayView> array =
        longs_[live_.ClassOf(node)].empty() ? live_.Array(node) : std::nullopt;
    static const std::string kNoField;
    for (std::size_t i = 0; array && array->type == ValueType::kLong && i < array->length; ++i) {
      std::uint64_t number = 0;
      std::memcpy(&number, array->data + i * sizeof number, sizeof number);
      take(number, kNoField);
    }
  }

  std::string NameOf(Node node, const std::string& field, Node wrapper, bool is_dead) const {
    const ClassId id = live_.ClassOf(wrapper == kNoNode ? node : wrapper);
    std::string name = id < live_.classes.size() ? live_.classes[id].name : live_.ReadLayout(id).lineage[0];
    if (is_dead) return name;
    std::string through = field;
    // The wrapper's own field says more than that of a class that its user has never heard of.
    for (const FieldSpec& own :
         wrapper == node ? std::span<const FieldSpec>() : std::span(live_.LayoutOf(id).fields)) {
      if (const Node to = live_.Follow(wrapper, &own);
          to == node || (to != kNoNode && through == field && delegated_.Contains(to) &&
                         !live_.IsA(to, "java.lang.ref.Reference")))
        through = own.name;
    }
    return through.empty() ? name : name + '.' + through;
  }

  const LiveHeap& live_;
  const std::function<bool(std::uint64_t)>& is_candidate_;
  const std::function<void(const HeldAddress&)>& visit_;
  Pacer pacer_;
  std::vector<std::vector<FieldSpec>> longs_;
  NodeSet delegated_;
};

}  // namespace

void ForEachHeldAddress(const LiveHeap& live, const std::function<bool(std::uint64_t)>& is_candidate,
                        const std::function<void(const HeldAddress&)>& visit) {
  AddressSearch(live, is_candidate, visit).Run();
}

}  // namespace heapcensus
