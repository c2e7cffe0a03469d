#include "findings/route_text.h"

#include <array>
#include <cstddef>
#include <utility>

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

std::string TextOf(Origin origin) {
  constexpr std::array kRootKinds{"thread", "jni_global", "boot_loader", "monitor", "jvm"};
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
  for (const Hop& hop : route.hops) {
    PathStep& step = path.steps.emplace_back(PathStep{TextOf(hop.link), TextOf(hop.type), {}});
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

Retainer RetainersOf(const RetainerTree& tree, const Labels& labels, RetainerTree::Id id) {
  const RetainerTree::Group& group = tree[id];
  Retainer node{tree.IsFlat(id) ? "(further down)" : TextOf(labels.links[tree.LinkOf(id)]),
                TextOf(labels.types[tree.TypeOf(id)]),
                group.own.count,
                group.retained.bytes,
                {}};
  if (id == RetainerTree::kTop)
    node = {"", "all live objects", group.retained.count, group.retained.bytes, {}};
  for (const RetainerTree::Id child : tree.Children(id))
    node.children.push_back(RetainersOf(tree, labels, child));
  return node;
}

}  // namespace heapcensus
