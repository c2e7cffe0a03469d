#include "analysis/leaks/blame.h"

#include <algorithm>
#include <vector>

#include "base/java_names.h"

namespace heapcensus {
namespace {

using Hops = std::vector<Hop>;

bool IsStatic(const Hop& hop) { return hop.link.kind == LinkKind::kStaticField; }

std::size_t ContainerHop(const Hops& hops) {
  std::size_t at = hops.size() - 1;
  while (at > 0 && IsArrayName(hops[at].type.name) && hops[at].link.kind == LinkKind::kField &&
         hops[at - 1].type.name.starts_with("java.") && !hops[at - 1].type.is_class_object)
    --at;
  return at;
}

std::optional<Blame::Through> ThroughOf(const Hops& hops, std::size_t origin, std::size_t container) {
  using Kind = Blame::Through::Kind;
  for (std::size_t at = container; at > origin; --at) {
    const Link& link = hops[at].link;
    if (IsStatic(hops[at])) return Blame::Through{Kind::kStaticField, {}, link.name};
    if (link.kind != LinkKind::kField) continue;
    if (link.name == "threadLocals" || link.name == "inheritableThreadLocals")
      return Blame::Through{Kind::kThreadLocal, {}, link.name};
    if (!IsJdkName(hops[at - 1].type.name)) return Blame::Through{Kind::kField, hops[at - 1].type, link.name};
  }
  if (container == origin || hops[container].link.kind != LinkKind::kField ||
      IsNestedName(hops[container - 1].type.name))
    return std::nullopt;
  return Blame::Through{Kind::kField, hops[container - 1].type, hops[container].link.name};
}

}  // namespace

Blame BlameOf(const Route& route) {
  const Hops& hops = route.hops;
  const auto first_static = std::ranges::find_if(hops, IsStatic);
  const bool via_loader = first_static != hops.end() && first_static != hops.begin() &&
                          std::prev(first_static)->link.kind == LinkKind::kLoadedClass;
  const std::size_t origin = via_loader ? static_cast<std::size_t>(first_static - hops.begin()) : 0;
  const std::size_t container = std::max(ContainerHop(hops), origin);
  return {via_loader ? std::optional(first_static->link.name) : std::nullopt,
          ThroughOf(hops, origin, container), container};
}

bool SameHolder(const Route& a, const Route& b) {
  const Blame first = BlameOf(a);
  const Blame second = BlameOf(b);
  if (first.static_field != second.static_field || first.through != second.through) return false;
  return first.static_field || (a.origin == b.origin && a.method == b.method && a.threads == b.threads &&
                                a.hops[0].link == b.hops[0].link);
}

}  // namespace heapcensus
