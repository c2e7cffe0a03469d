#include "analysis/objects/own_code.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "analysis/objects/identity.h"
#include "base/java_names.h"
#include "request/class_pattern.h"

namespace heapcensus {
namespace {

bool IsOfKnownLibrary(std::string_view name) {
  constexpr std::array kStarts{"scala.",
                               "clojure.",
                               "kotlin",
                               "groovy",
                               "org.codehaus.",
                               "org.apache.",
                               "org.eclipse.",
                               "org.springframework.",
                               "org.gradle.",
                               "org.jboss.",
                               "org.hibernate.",
                               "org.slf4j.",
                               "org.h2.",
                               "org.rocksdb.",
                               "com.google.",
                               "com.fasterxml.",
                               "com.github.benmanes.",
                               "io.netty.",
                               "io.micrometer.",
                               "io.quarkus.",
                               "io.vertx.",
                               "akka.",
                               "reactor.",
                               "jakarta.",
                               "ch.qos.",
                               "it.unimi.",
                               "heapcensus."};
  return IsJdkName(name) ||
         std::ranges::any_of(kStarts, [&](std::string_view start) { return name.starts_with(start); });
}

/// The path of the jar or folder that the class came from; empty if that is not known.
std::string SourceOf(const LiveHeap& live, Node class_object, std::map<Node, std::string>& by_domain) {
  Node domain = kNoNode;
  live.ForEachEdge(class_object, [&](Node to, Edge edge) {
    if (edge.kind != EdgeKind::kStaticField && live.IsLive(to) &&
        live.ClassName(to) == "java.security.ProtectionDomain")
      domain = to;
  });
  const auto [known, is_new] = by_domain.try_emplace(domain);
  if (is_new)
    known->second =
        TextIn(live, live.Follow(live.Follow(live.Follow(domain, "codesource"), "location"), "path"),
               kMaxNameLength)
            .value_or("");
  return known->second;
}

}  // namespace

std::function<bool(std::string_view)> OwnCodeOf(const LiveHeap& live,
                                                const std::vector<std::string>& patterns,
                                                const std::string& main) {
  if (!patterns.empty()) {
    return [patterns](std::string_view name) {
      return std::ranges::any_of(patterns, [&](const std::string& each) {
        return GlobMatches(each, name) || GlobMatches(each + ".*", name);
      });
    };
  }
  const std::string root = main.ends_with(".jar") || PackageOf(main).empty()
                               ? ""
                               : main.substr(0, main.find('.', main.find('.') + 1) + 1);
  const std::string jar = main.ends_with(".jar") ? '/' + main.substr(main.rfind('/') + 1) : "";
  auto own = std::make_shared<std::set<std::string_view>>();
  std::map<Node, std::string> by_domain;
  for (ClassId id = 0; id < live.classes.size(); ++id) {
    const std::string& name = live.classes[id].name;
    if (IsOfKnownLibrary(name) || IsArrayName(name)) continue;
    const std::string source = live.capabilities.values && live.IsLive(live.ClassObject(id))
                                   ? SourceOf(live, live.ClassObject(id), by_domain)
                                   : "";
    const bool is_from_a_jar = source.ends_with(".jar") || source.ends_with(".jar!/");
    if (!is_from_a_jar || (!root.empty() && name.starts_with(root)) ||
        (!jar.empty() && source.ends_with(jar)))
      own->insert(name);
  }
  return [own](std::string_view name) { return own->contains(name); };
}

}  // namespace heapcensus
