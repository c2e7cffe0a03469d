#include "analysis/waste/waste.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <memory>
#include <string_view>
#include <tuple>
#include <utility>

#include "analysis/classes/field_table.h"
#include "analysis/objects/identity.h"
#include "analysis/waste/contents_set.h"
#include "analysis/waste/ledger.h"
#include "analysis/waste/occupancy.h"
#include "analysis/waste/sparse_arrays.h"
#include "base/java_names.h"

namespace heapcensus {
namespace {

/// What the search does with the instances of a class.
enum class Treatment : std::uint8_t {
  kOwner,      ///< Its fields are those that get the blame.
  kJdkOwner,   ///< The same, after all of the application's.
  kJdkObject,  ///< An owner if several references lead to it; else a part of its one holder.
  kPart,
  kCollection,
  kString,
  kBox,
  kArray,
};

bool IsPlatformName(std::string_view name) { return IsJdkName(name) && !name.starts_with("com.sun."); }

bool IsCached(std::uint64_t bits, ValueType type) {
  return (bits + 128) << (64 - 8 * WidthOf(type)) >> (64 - 8 * WidthOf(type)) < 256;
}

Treatment TreatmentOf(const LiveHeap& live, ClassId id) {
  constexpr std::array<std::string_view, 6> kBoxes{"java.lang.Integer", "java.lang.Long",
                                                   "java.lang.Double",  "java.lang.Float",
                                                   "java.lang.Short",   "java.lang.Character"};
  const std::string& name = live.classes[id].name;
  if (IsArrayName(name)) return Treatment::kArray;
  if (name == "java.lang.String") return Treatment::kString;
  if (std::ranges::count(kBoxes, name) > 0) return Treatment::kBox;
  if (live.RoleOf(id) == Role::kCollection || Occupancies::IsBuilder(live, id)) return Treatment::kCollection;
  if (live.RoleOf(id) == Role::kPart || IsHiddenName(name)) return Treatment::kPart;
  if (!IsPlatformName(name)) return Treatment::kOwner;
  return name == "java.lang.Class" || name == "java.lang.VirtualThread" || live.IsLoader(id) ||
                 live.IsThread(id)
             ? Treatment::kJdkOwner
             : Treatment::kJdkObject;
}

/// Goes through the owners in the order of their addresses, and from each of their fields down to the next
/// owners. So it needs to remember nothing about an object but that it has been met.
class WasteSearch {
 public:
  WasteSearch(LiveHeap& live, const ObjectModel& model, const WasteRules& rules)
      : fields(live),
        live_(live),

        model_(model),
        rules_(rules),
        pacer_(live.supervisor),
        occupancies_(live, model),
        treatments_(live.classes.size()),
        contents_(MostContents(), rules.spare_bytes / 2),
        met_(live.NewSet()),
        waiting_(live_.NodeLimit()) {
    for (ClassId id = 0; id < treatments_.size(); ++id) {
      if (live.marks.by_class[id].count > 0) treatments_[id] = TreatmentOf(live, id);
    }
    do {
      met_ = live.NewSet();
      VisitOwners();
    } while (contents_.NextShare());
    live.supervisor.NotePeakMemory();
  }

  FieldTable fields;
  WasteLedger ledger;

 private:
  static constexpr std::size_t kBatch = 32;

  std::uint64_t MostContents() const {
    std::uint64_t arrays = 0;
    for (ClassId id = 0; id < live_.classes.size(); ++id) {
      const std::string& name = live_.classes[id].name;
      const bool has_contents = IsArrayName(name) && IsJdkName(name) && name.find('.') == std::string::npos;
      arrays += has_contents ? live_.marks.by_class[id].count : 1;
    }
    return rules_.has_contents ? arrays : 0;
  }

  bool IsOwner(Node node, Treatment treatment) const {
    return treatment <= Treatment::kJdkOwner ||
           (treatment == Treatment::kJdkObject && live_.marks.shared.Contains(node));
  }

  void VisitOwners() {
    NodeSet later(live_.NodeLimit());
    live_.marks.live.ForEach([&](Node node) {
      pacer_.Step();
      const ClassId id = live_.ClassOf(node);
      if (treatments_[id] == Treatment::kOwner) return VisitOwner(node, id);
      if (!IsOwner(node, treatments_[id])) return;
      const ClassId described =
          treatments_[id] == Treatment::kJdkOwner ? live_.Described(node) : LiveHeap::kNoClass;
      if (described != LiveHeap::kNoClass && !IsPlatformName(live_.classes[described].name))
        return VisitOwner(node, id);
      later.Insert(node);
    });
    later.ForEach([&](Node node) { VisitOwner(node, live_.ClassOf(node)); });
  }

  void VisitOwner(Node node, ClassId id) {
    owner_ = {node, id};
    live_.ForEachEdge(node, follow_owners_field_);
  }

  void FollowOwnersField(Node to, Edge edge) {
    place_ = {fields.Of(owner_.first, owner_.second, edge), 0, LiveHeap::kNoClass, false};
    // Nobody can change what the JVM keeps in a Class object, and the JDK's methods only borrow what they
    // refer to.
    if (place_.field == FieldTable::kNone ||
        (edge.kind == EdgeKind::kField && live_.IsClassObject(owner_.first)) ||
        (edge.kind == EdgeKind::kStack && IsPlatformName(live_.FieldName(owner_.first, edge))))
      return;
    Meet(to);
    while (FollowSome()) MeetReached();
  }

  /// Objects are read in batches, so that the processor can fetch the next ones meanwhile. False if none was
  /// waiting.
  bool FollowSome() {
    batch_.clear();
    for (Node node = 0; batch_.size() < kBatch && waiting_.PopNewest(node);)
      live_.Prefetch(batch_.emplace_back(node));
    for (const Node node : batch_) {
      holder_ = live_.ClassOf(node);
      live_.ForEachEdge(node, follow_);
    }
    return !batch_.empty();
  }

  void Reach(Node node) {
    live_.Prefetch(node);
    reached_.emplace_back(node, holder_);
    if (reached_.size() == kBatch) MeetReached();
  }

  void MeetReached() {
    for (const auto& [node, holder] : reached_) {
      place_.is_in_collection = treatments_[holder] != Treatment::kJdkObject;
      place_.inside = place_.is_in_collection ? LiveHeap::kNoClass : holder;
      Meet(node);
    }
    reached_.clear();
  }

  void Meet(Node node) {
    pacer_.Step();
    place_.id = live_.ClassOf(node);
    const Treatment treatment = treatments_[place_.id];
    if (IsOwner(node, treatment) || !met_.Insert(node)) return;
    switch (treatment) {
      case Treatment::kString:
        return ExamineString(node);
      case Treatment::kBox:
        return ExamineBox(node);
      case Treatment::kArray:
        return ExamineArray(node);
      case Treatment::kCollection:
        return ExamineCollection(node);
      default:
        return waiting_.Push(node);
    }
  }

  /// Counts the object that is being met. Only copies are added after the first share.
  WasteLedger::Account& Examine() {
    WasteLedger::Account& account = ledger.At(place_);
    account.examined += contents_.is_first_share() ? 1U : 0U;
    return account;
  }

  void AddOnce(WasteLedger::Account& account, WasteKind kind, const WasteTally& one) const {
    if (contents_.is_first_share()) account.Add(kind, one);
  }

  WasteTally Copy(Node node, std::uint64_t bytes) const {
    return {.count = 1, .bytes = bytes, .shared = live_.marks.shared.Contains(node) ? 1U : 0U};
  }

  void ExamineString(Node node) {
    if (!string_fields_)
      string_fields_ = {live_.FieldOf(node, "value"), live_.FieldOf(node, "coder"),
                        live_.FieldOf(node, "offset")};
    const auto [value, coder, offset] = *string_fields_;
    const Node text = live_.Follow(node, value);
    const std::optional<ArrayView> array = live_.Array(text);
    if (!array) return;
    // The collector may have given one array to several strings.
    const bool has_own_array = met_.Insert(text);
    // Up to JDK 6, a string may be a part of its array.
    if (!rules_.has_contents || (offset != nullptr && live_.Number(node, "count") != array->length)) return;
    const std::uint64_t hash =
        ContentsSet::HashOf(array->bytes(), ~(coder == nullptr ? 0 : live_.BitsIn(node, *coder).value_or(0)));
    WasteLedger::Account& account = Examine();
    if (!contents_.IsCopy(hash)) return;
    account.Add(WasteKind::kDuplicateStrings,
                Copy(node, live_.BytesOf(node) + (has_own_array ? live_.BytesOf(text) : 0)));
    if (rules_.shows_values) account.Vote(hash, node);
  }

  void ExamineBox(Node node) {
    WasteLedger::Account& account = Examine();
    const std::vector<FieldSpec>& value = live_.LayoutOf(place_.id).fields;
    if (live_.marks.shared.Contains(node) || value.empty()) return;
    // The JDK keeps one box for each small number.
    if (rules_.has_contents && value[0].type != ValueType::kFloat && value[0].type != ValueType::kDouble &&
        IsCached(live_.BitsIn(node, value[0]).value_or(0), value[0].type))
      return;
    AddOnce(account, WasteKind::kBoxedNumbers,
            {1, live_.BytesOf(node) + model_.reference - model_.WidthOf(value[0].type)});
  }

  void ExamineArray(Node node) {
    const std::optional<ArrayView> array = live_.Array(node);
    if (!array) return;
    const bool of_references = array->type == ValueType::kReference;
    if (of_references) waiting_.Push(node);
    if (!of_references && !rules_.has_contents) return;
    WasteLedger::Account& account = Examine();
    if (const Sparseness sparse = SparsenessOf(live_, model_, node, *array); sparse.spare_bytes > 0) {
      return AddOnce(account, WasteKind::kSparseArrays,
                     {.count = 1,
                      .bytes = sparse.spare_bytes,
                      .untouched = sparse.is_blank ? 1U : 0U,
                      .scattered = sparse.is_scattered ? 1U : 0U});
    }
    if ((!of_references || array->length == 0) &&
        contents_.IsCopy(ContentsSet::HashOf(array->bytes(), place_.id)))
      account.Add(WasteKind::kDuplicateArrays, Copy(node, live_.BytesOf(node)));
  }

  void ExamineCollection(Node node) {
    if (!rules_.has_contents && Occupancies::IsBuilder(live_, place_.id)) return;
    const std::optional<Occupancy> occupancy = occupancies_.Of(node, place_.id);
    if (!occupancy || (occupancy->inner != node && met_.Contains(occupancy->inner)))
      return waiting_.Push(node);
    WasteLedger::Account& account = Examine();
    WasteTally one{.count = 1,
                   .entries = occupancy->entries,
                   .room = occupancy->room,
                   .untouched = occupancy->was_never_used && rules_.has_contents ? 1U : 0U};
    // A subclass may be there for more than its entries.
    if (occupancy->entries == 0 && live_.classes[place_.id].name.starts_with("java.")) {
      for (const Node part : occupancies_.PartsOf(node))
        one.bytes += met_.Insert(part) || part == node ? live_.BytesOf(part) : 0;
      return AddOnce(account, WasteKind::kEmptyCollections, one);
    }
    waiting_.Push(node);
    if (met_.Insert(occupancy->inner)) waiting_.Push(occupancy->inner);
    if (occupancy->table == kNoNode || !met_.Insert(occupancy->table)) return;
    waiting_.Push(occupancy->table);
    one.bytes = occupancy->spare_bytes;
    if (one.bytes > 0) AddOnce(account, WasteKind::kOversizedCollections, one);
  }

  LiveHeap& live_;
  const ObjectModel& model_;
  const WasteRules& rules_;
  Pacer pacer_;
  Occupancies occupancies_;
  std::vector<Treatment> treatments_;
  std::optional<std::array<const FieldSpec*, 3>> string_fields_;
  ContentsSet contents_;
  NodeSet met_;
  WorkList waiting_;
  std::vector<Node> batch_;
  ClassId holder_ = 0;
  std::vector<std::pair<Node, ClassId>> reached_;  // Each with its holder's class.
  std::pair<Node, ClassId> owner_;
  WasteLedger::Place place_{};
  const std::function<void(Node, Edge)> follow_owners_field_ = [this](Node to, Edge edge) {
    FollowOwnersField(to, edge);
  };
  const std::function<void(Node, Edge)> follow_ = [this](Node to, Edge edge) {
    if (live_.marks.InGraph(to, edge)) Reach(to);
  };
};

}  // namespace

WasteFound FindWaste(LiveHeap& live, const ObjectModel& model, const WasteRules& rules, std::size_t listed) {
  // A breadth-first search meets some instance of a class early.
  constexpr std::uint64_t kVisitsForPaths = 2'000'000;
  auto search = std::make_unique<WasteSearch>(live, model, rules);
  const FieldTable fields = std::move(search->fields);
  const WasteLedger ledger = std::move(search->ledger);
  search.reset();

  WasteFound found;
  std::vector<FieldTable::Index> wanted;
  for (const auto& [place, account, kind] : ledger.Ranked()) {
    found.total.Add(account->Of(kind).bytes);
    if (found.listed.size() == listed) continue;
    WasteFacts& facts = found.listed.emplace_back(
        WasteFacts{kind,
                   fields.NameOf(place.field),
                   live.classes[place.id].name,
                   place.inside == LiveHeap::kNoClass ? "" : live.classes[place.inside].name,
                   place.is_in_collection,
                   account->examined,
                   account->Of(kind),
                   {},
                   {}});
    wanted.push_back(place.field);

    for (const Node string : account->Favourites())
      facts.values.push_back({"", ShownText(live, string).value_or(""), true});
  }
  std::vector<std::optional<Route>> routes = fields.RoutesThrough(wanted, kVisitsForPaths);
  for (std::size_t i = 0; i < routes.size(); ++i) found.listed[i].route = std::move(routes[i]);
  return found;
}

}  // namespace heapcensus
