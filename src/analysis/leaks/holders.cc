#include "analysis/leaks/holders.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <tuple>

#include "analysis/objects/identity.h"
#include "analysis/paths/route.h"
#include "base/java_names.h"

namespace heapcensus {
namespace {

constexpr std::size_t kMostHolders = 6;
constexpr std::uint64_t kManyOwners = 1000;
// For all the searches that look for further holders, beside two passes over the heap.
constexpr std::uint64_t kSpareVisits = 4'000'000;

std::size_t TargetsOf(const std::vector<Holder>& holders) {
  std::size_t count = 0;
  for (const Holder& holder : holders) count += holder.trails.size();
  return count;
}

}  // namespace

HolderSearch::HolderSearch(LiveHeap& live, Skeleton known)
    : live_(live), known_(std::move(known)), visits_left_(kSpareVisits + 2 * live.total.count) {
  for (ClassId id = 0; id < live.classes.size(); ++id) {
    if (live.marks.by_class[id].count > 0 && live.classes[id].name.find("Clean") != std::string::npos &&
        live.Extends(id, "java.lang.ref.PhantomReference"))
      cleaners_.AddClass(id);
  }
}

bool HolderSearch::PassesCleaner(const Skeleton& tree, Node target) const {
  for (Skeleton::Index at = tree[tree.Find(target)].parent; at != Skeleton::kNone; at = tree[at].parent) {
    if (cleaners_.Concerns(live_.ClassOf(tree[at].node))) return true;
  }
  return false;
}

const Skeleton& HolderSearch::PathsTo(const std::vector<Node>& targets) {
  const auto has_all = [&](const Skeleton& tree) {
    return std::ranges::none_of(targets, [&](Node node) { return tree.Find(node) == Skeleton::kNone; });
  };
  if (has_all(known_) &&
      std::ranges::none_of(targets, [&](Node node) { return PassesCleaner(known_, node); }))
    return known_;
  if (has_all(last_) || has_all(last_ = live_.PathsTo(targets, {cleaners_}))) return last_;
  return last_ = live_.PathsTo(targets);
}

// A library's field may be nearest, but the user can change only their own. So one of those takes its place
// if it alone holds as much.
Holders HolderSearch::Of(const std::vector<Node>& targets) {
  Holders found = Find(targets, false);
  const Holder& first = found.all[0];
  if (first.link.is_own || first.kind != Holder::Kind::kField || !first.name.empty() || found.scattered)
    return found;
  only_own_ = true;
  const std::vector<Holder> nearest = Sort(PathsTo(targets), targets, false);
  const std::optional<Holders> own =
      nearest[0].link.is_own ? std::optional(Find(targets, false)) : std::nullopt;
  only_own_ = false;
  return own && own->left != Holders::Left::kUnknown &&
                 std::ranges::count(own->all, false, &Holder::is_local) == 1 && own->all[0].link.is_own
             ? *own
             : found;
}

Holder HolderSearch::NearestTo(Node target) { return Sort(PathsTo({target}), {target}, false).at(0); }

std::pair<std::size_t, Holder::Kind> HolderSearch::Nearest(const Trail& trail, std::size_t end,
                                                           bool of_many) const {
  using Kind = Holder::Kind;
  const std::vector<Hop>& hops = trail.hops;
  const std::vector<Place> places = PlacesOf(hops);
  // A loader's classes and their instances keep each other alive, so no reference among them is the cause.
  const ClassId described = live_.Described(trail.nodes[end]);
  const Node loader =
      described != LiveHeap::kNoClass ? live_.classes[described].loader_object : trail.nodes[end];
  const auto is_of_loader = [&](Node node) {
    const ClassId own = live_.Described(node);
    const ClassInfo& info = live_.classes[own != LiveHeap::kNoClass ? own : live_.ClassOf(node)];
    return !info.of_jdk_loader && (node == loader || info.loader_object == loader);
  };

  for (std::size_t at = end; at > 0; --at) {
    const Type& from = hops[at - 1].type;
    const Link& link = hops[at].link;
    if (is_of_loader(trail.nodes[at - 1]) || trail.nodes[at - 1] == loader) continue;
    if (from.name == "clojure.lang.Var" && link.name == "root") return {at, Kind::kField};
    if (link.kind == LinkKind::kStaticField)
      return {at, IsJdkName(link.name) ? Kind::kJdkStatic : Kind::kField};
    if (link.kind != LinkKind::kField || from.is_class_object) continue;
    if (from.name == kThreadLocalEntry) return {at, Kind::kThreadLocal};
    const bool links_a_list = std::any_of(hops.begin() + static_cast<std::ptrdiff_t>(at), hops.end(),
                                          [&](const Hop& hop) { return hop.type == from; });
    // The variables that a lambda or an inner class has captured are nobody's field.
    const bool captured = IsHiddenName(from.name) || from.name.find("$$Lambda") != std::string::npos ||
                          link.name.starts_with("this$");
    // Where thousands of objects each have one of the targets, those pile up too, and their holder is the
    // cause.
    const bool piles_up =
        of_many && live_.marks.by_class[live_.ClassOf(trail.nodes[at - 1])].count >= kManyOwners;
    if (!IsJdkName(from.name) && from.role == Role::kPlain && places[at - 1] != Place::kInner &&
        !links_a_list && !captured && !piles_up && (link.is_own || !only_own_))
      return {at, Kind::kField};
    if (live_.IsThread(live_.ClassOf(trail.nodes[at - 1]))) return {at, Kind::kThreadField};
  }
  if (trail.origin.kind != Origin::Kind::kStack) return {0, Kind::kRoot};
  const std::string& method = hops[0].link.name;
  return {0, method.empty() || IsJdkName(method) ? Kind::kJdkLocal : Kind::kLocal};
}

std::size_t HolderSearch::LastShared(const Trail& trail) const {
  std::size_t at = trail.nodes.size() - 1;
  while (at > 0 && !live_.marks.shared.Contains(trail.nodes[at])) --at;
  return at;
}

std::vector<Holder> HolderSearch::Sort(const Skeleton& tree, const std::vector<Node>& targets,
                                       bool above_shared) {
  std::map<std::tuple<Holder::Kind, Type, Link, Node>, Holder> by_reference;
  constexpr std::size_t kFewTargets = 32;
  const bool of_many = std::set(targets.begin(), targets.end()).size() > kFewTargets;
  for (const Node target : targets) {
    Trail trail = TrailTo(live_, tree, target);
    const auto [at, kind] =
        Nearest(trail, above_shared ? LastShared(trail) : trail.nodes.size() - 1, of_many);
    const Type owner = at == 0 ? Type{} : trail.hops[at - 1].type;
    const Node variable =
        kind == Holder::Kind::kThreadLocal ? live_.Follow(trail.nodes[at - 1], "referent") : kNoNode;
    // Each loader of a redeployed application has its own ThreadLocal, of the same class.
    const Node which =
        variable != kNoNode && !above_shared && live_.classes[live_.ClassOf(trail.nodes[at])].of_jdk_loader
            ? variable
            : kNoNode;
    const Node var = owner.name == "clojure.lang.Var" ? trail.nodes[at - 1] : kNoNode;
    Holder& holder = by_reference[{kind, owner, trail.hops[at].link, var != kNoNode ? var : which}];
    const auto symbol = [&](Node node) { return TextIn(live_, live_.Follow(node, "name"), kMaxNameLength); };
    if (const auto name = symbol(live_.Follow(var, "sym")))
      holder.name = "#'" + symbol(live_.Follow(live_.Follow(var, "ns"), "name")).value_or("") + '/' + *name;
    holder.kind = kind;
    holder.owner = owner;
    holder.link = trail.hops[at].link;
    holder.trails.emplace_back(std::move(trail), at);
  }
  std::vector<Holder> holders;
  holders.reserve(by_reference.size());
  for (auto& [reference, holder] : by_reference) holders.push_back(std::move(holder));
  std::ranges::stable_sort(holders, std::greater(),
                           [](const Holder& holder) { return holder.trails.size(); });
  // One with under a tenth of the targets is not worth naming.
  while (holders.size() > 1 && holders.back().trails.size() * 10 < targets.size()) holders.pop_back();
  for (Holder& holder : holders) {
    std::vector<Node> ends;
    ends.reserve(holder.trails.size());
    for (const auto& [trail, at] : holder.trails) ends.push_back(trail.nodes.back());
    holder.route = UsualRoute(live_, tree, ends);
  }
  return holders;
}

bool HolderSearch::IsOnlyWay(const Holder& holder) const {
  return std::ranges::all_of(holder.trails, [&](const auto& each) {
    const auto& [trail, start] = each;
    for (std::size_t at = start; at < trail.nodes.size(); ++at) {
      const bool has_gap = trail.hops[at].link.kind == LinkKind::kFurther ||
                           (at > 0 && trail.hops[at].type == trail.hops[at - 1].type);
      if (has_gap || live_.marks.shared.Contains(trail.nodes[at])) return false;
    }
    return true;
  });
}

void HolderSearch::Cut(const Holder& holder, Cuts& cuts) const {
  for (const auto& [trail, at] : holder.trails) {
    if (holder.is_local()) {
      cuts.AddLocalsOf(holder.link.name);
    } else if (at > 0) {
      const Node from = trail.nodes[at - 1];
      cuts.AddField(live_.ClassOf(from), trail.edges[at],
                    holder.link.kind == LinkKind::kStaticField || !holder.name.empty() ? from : kNoNode);
    } else if (trail.origin.kind == Origin::Kind::kStatic && trail.nodes.size() > 1) {
      cuts.AddField(live_.ClassOf(trail.nodes[0]), trail.edges[1], trail.nodes[0]);
    } else {
      cuts.AddRoot(trail.nodes[0]);
    }
  }
}

Holders HolderSearch::Find(const std::vector<Node>& targets, bool above_shared) {
  Holders found{Sort(PathsTo(targets), targets, above_shared)};
  found.scattered = TargetsOf(found.all) * 10 < targets.size() * 7;
  if (found.scattered) return found;
  if (TargetsOf(found.all) * 10 >= targets.size() * 9 &&
      std::ranges::all_of(found.all, [&](const Holder& holder) { return IsOnlyWay(holder); }))
    found.left = TargetsOf(found.all) == targets.size() ? Holders::Left::kNothing : Holders::Left::kLittle;

  SearchRules rules;
  if (!PassesCleaner(PathsTo(targets), targets[0])) rules.cuts = cleaners_;
  for (std::size_t cut = 0;
       found.left == Holders::Left::kUnknown && found.all.size() <= kMostHolders && visits_left_ > 0;) {
    for (; cut < found.all.size(); ++cut) Cut(found.all[cut], rules.cuts);
    const bool only_locals = std::ranges::all_of(found.all, &Holder::is_local);
    rules.locals = above_shared && !only_locals ? Locals::kNone : Locals::kOfApplication;
    rules.most_visits = visits_left_;
    const Skeleton tree = live_.PathsTo(targets, rules);
    visits_left_ -= std::min(visits_left_, tree.visits);
    std::vector<Node> left = targets;
    std::erase_if(left, [&](Node node) {
      const Skeleton::Index at = tree.Find(node);
      return at == Skeleton::kNone || !tree[at].kept;
    });
    if (left.size() * 10 < targets.size()) {
      if (visits_left_ > 0) found.left = left.empty() ? Holders::Left::kNothing : Holders::Left::kLittle;
      break;
    }
    for (Holder& holder : Sort(tree, left, above_shared)) {
      holder.is_second_hold = true;
      found.all.push_back(std::move(holder));
    }
  }

  // Instances of several classes, such as a pool's kinds of thread, take a round each for the same field.
  std::vector<Holder> distinct;
  for (Holder& holder : found.all) {
    const auto same = [&](const Holder& other) {
      return other.kind == holder.kind && other.link == holder.link &&
             holder.kind != Holder::Kind::kThreadLocal &&
             (other.owner == holder.owner || holder.kind == Holder::Kind::kThreadField);
    };
    if (std::ranges::none_of(distinct, same)) distinct.push_back(std::move(holder));
  }
  found.all = std::move(distinct);
  std::ranges::stable_sort(found.all, {}, &Holder::kind);
  // Compiled code and constant pools hold the values of constant fields, and let go when the field does.
  const bool has_field = found.all[0].kind != Holder::Kind::kRoot;
  std::erase_if(found.all, [&](const Holder& holder) {
    return has_field && holder.kind == Holder::Kind::kRoot &&
           holder.route.origin.root != RootKind::kJniGlobal && !holder.route.origin.is_thread();
  });
  return found;
}

std::optional<std::pair<Type, Holders>> HolderSearch::IndirectHolders(const Holder& holder) {
  for (Holder below = holder; visits_left_ > 0;) {
    std::set<Node> owners;
    for (const auto& [trail, at] : below.trails) {
      if (at > 0) owners.insert(trail.nodes[at - 1]);
    }
    if (owners.empty() || below.kind == Holder::Kind::kThreadLocal ||
        below.kind == Holder::Kind::kThreadField)
      break;
    const std::vector<Node> targets(owners.begin(), owners.end());
    const Trail trail = TrailTo(live_, PathsTo(targets), targets[0]);
    const std::size_t shared = LastShared(trail);
    const Node kept = trail.nodes[shared];
    const ClassId described = live_.Described(kept);
    const ClassId id = live_.ClassOf(kept);
    if ((described != LiveHeap::kNoClass && live_.Stays(described)) || live_.IsThread(id) ||
        !live_.marks.shared.Contains(kept))
      break;
    Holders found = Find(targets, true);
    if (found.all.size() > 1 || described != LiveHeap::kNoClass || live_.IsLoader(id))
      return std::pair(trail.hops[shared].type, std::move(found));
    below = std::move(found.all[0]);
    if (below.trails[0].second + 1 > trail.nodes.size() || found.left != Holders::Left::kNothing) break;
  }
  return std::nullopt;
}

}  // namespace heapcensus
