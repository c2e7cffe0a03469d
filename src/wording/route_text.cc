#include "wording/route_text.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>

#include "analysis/paths/route.h"
#include "base/text.h"

namespace heapcensus {

std::string TextOf(const Link& link) {
  switch (link.kind) {
    case LinkKind::kNone:
      return "";
    case LinkKind::kField:
      return link.name;
    case LinkKind::kStaticField:
      return "static " + link.name;
    case LinkKind::kElement:
      return "[]";
    case LinkKind::kLocal:
      return link.name.empty() ? "(stack)" : "(local of " + link.name + ')';
    case LinkKind::kItsClass:
      return "(its class)";
    case LinkKind::kItsLoader:
      return "(its loader)";
    case LinkKind::kLoadedClass:
      return "(loaded class)";
    case LinkKind::kKeptByJvm:
      return "(kept by the JVM)";
    case LinkKind::kFurther:
      break;
  }
  return "(further references)";
}

std::string TextOf(const Type& type) { return type.is_class_object ? "class " + type.name : type.name; }

std::string TextOf(const FieldName& field) {
  if (field.link.kind == LinkKind::kLocal)
    return "local variables of " + (field.link.name.empty() ? "unknown methods" : field.link.name);
  return field.link.kind == LinkKind::kField ? field.owner + '.' + field.link.name : TextOf(field.link);
}

std::string TextOf(Origin origin) {
  constexpr std::array kRootKinds{"thread", "jni_global", "boot_loader", "monitor", "jvm", "none", "missing"};
  if (origin.kind == Origin::Kind::kRoot) return kRootKinds.at(static_cast<std::size_t>(origin.root));
  return origin.kind == Origin::Kind::kStack ? "stack" : "static";
}

RootPath PathOf(const Route& route) {
  RootPath path{TextOf(route.origin),
                route.threads,
                route.thread_count,
                route.more_threads,
                route.method,
                route.soft,
                {}};
  constexpr std::array kPlaceNames{"", "inner", "key", "value", "element"};
  const std::vector<Place> places = PlacesOf(route.hops);
  for (const Hop& hop : route.hops) {
    const char* place = kPlaceNames.at(static_cast<std::size_t>(places[path.steps.size()]));
    PathStep& step = path.steps.emplace_back(PathStep{TextOf(hop.link),
                                                      TextOf(hop.type),
                                                      {},
                                                      place,
                                                      ValuesOf(hop.values),
                                                      KindOf(hop.link),
                                                      hop.link.is_own});
    step.id = IdText(hop.id);
    if (hop.link.kind == LinkKind::kStaticField) path.start = hop.link.has_copies ? 0 : path.steps.size() - 1;
    for (const Link& link : hop.repeats) step.repeats.push_back(TextOf(link));
  }
  return path;
}

Paths PathsOf(const Routes& routes, std::string class_name) {
  Paths paths{std::move(class_name), routes.count, routes.bytes, routes.route_count, {}};
  for (const HeldRoute& held : routes.listed)
    paths.paths.push_back({held.count, held.bytes, PathOf(held.route)});
  return paths;
}

std::vector<NamedValue> ValuesOf(const std::vector<Identifier>& identifiers) {
  std::vector<NamedValue> values;
  values.reserve(identifiers.size());
  for (const Identifier& each : identifiers) {
    const char* scope = each.scope == Identifier::Scope::kInMost  ? "same in all"
                        : each.scope == Identifier::Scope::kInOne ? "differs, such as"
                                                                  : "";
    values.push_back({each.name.empty() || *scope == 0 ? each.name + scope : each.name + " (" + scope + ')',
                      each.value, !each.is_text});
  }
  return values;
}

}  // namespace heapcensus
