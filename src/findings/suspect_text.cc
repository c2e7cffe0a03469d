#include "findings/suspect_text.h"

#include <fmt/format.h>

#include <string>

#include "analysis/leaks/blame.h"
#include "base/text.h"
#include "findings/route_text.h"
#include "report/phrases.h"

namespace heapcensus {
namespace {

/// Without its package, which the path below the sentence shows.
std::string Short(const Type& type) {
  return TextOf(Type{type.name.substr(type.name.rfind('.') + 1), type.is_class_object});
}

std::string Objects(std::uint64_t count, const Type& type) {
  if (type == Type{"jdk.internal.vm.StackChunk"})
    return Counted(count, "stack of a virtual thread", "stacks of virtual threads");
  return count == 1 ? "one " + Short(type) : Grouped(count) + " instances of " + Short(type);
}

std::string HolderText(const Route& route, const Blame& blame) {
  return blame.static_field ? TextOf(Link{LinkKind::kStaticField, *blame.static_field})
                            : OriginText(PathOf(route));
}

/// With its leading comma, or empty.
std::string ThroughText(const Blame& blame) {
  using Kind = Blame::Through::Kind;
  if (!blame.through) return "";
  const auto& [kind, owner, field] = *blame.through;
  if (kind == Kind::kThreadLocal) return fmt::format(", through a ThreadLocal (Thread.{})", field);
  return ", through " +
         (kind == Kind::kField ? Short(owner) + '.' + field : TextOf(Link{LinkKind::kStaticField, field}));
}

/// The sentences after the first.
std::string Remarks(const SuspectFacts& suspect, const Blame& blame) {
  std::string text;
  for (const Route& other : suspect.other_routes) {
    const Blame its_blame = BlameOf(other);
    text += fmt::format(" {} also held by {}{}.", suspect.count == 1 ? "It is" : "They are",
                        HolderText(other, its_blame), ThroughText(its_blame));
  }
  if (suspect.element_count > 1)
    text += fmt::format(" Most of that is retained by {}.",
                        Objects(suspect.element_count, {suspect.element_class}));
  if (blame.static_field && suspect.class_copies > 1) {
    text += fmt::format(" Its class is in {} class loaders, kept alive by {}.", Grouped(suspect.class_copies),
                        OriginText(PathOf(suspect.route)));
  }
  if (suspect.loaders_inside > 0)
    text += fmt::format(" That keeps {} alive.",
                        Counted(suspect.loaders_inside, "class loader", "class loaders"));
  const Link& first = suspect.route.hops[0].link;
  if (first.kind == LinkKind::kStaticField && first.name.starts_with("java.lang.ref.Finalizer.")) {
    text += " These objects wait for finalize(); see whether the Finalizer thread is stuck.";
  } else if (suspect.route.soft) {
    text += " The path has a soft reference, which the JVM may clear.";
  }
  return text;
}

std::string Summary(const SuspectFacts& suspect, std::uint64_t heap_bytes) {
  const Route& route = suspect.route;
  const Blame blame = BlameOf(route);
  const std::string holder = HolderText(route, blame);
  const std::string amount = fmt::format("{} of the heap ({})", Share(suspect.retained.bytes, heap_bytes),
                                         ReadableBytes(suspect.retained.bytes));
  const bool plural = !blame.static_field && route.origin.is_thread() && route.thread_count > 1;
  const std::string first =
      suspect.one_way ? fmt::format("{} {} {} in {}", holder, plural ? "hold" : "holds", amount,
                                    Objects(suspect.count, route.hops[blame.container].type))
                      : fmt::format("{} retain {}. They are held in several ways, most of all by {}",
                                    Objects(suspect.count, suspect.type), amount, holder);
  return first + ThroughText(blame) + '.' + Remarks(suspect, blame);
}

}  // namespace

Suspect SuspectOf(const SuspectFacts& facts, std::uint64_t heap_bytes) {
  Suspect suspect{Summary(facts, heap_bytes),
                  TextOf(facts.type),
                  facts.count,
                  facts.retained.bytes,
                  facts.retained.count,
                  {},
                  PathOf(facts.route),
                  {}};
  for (const auto& [name, tally] : facts.contents)
    suspect.contents.push_back({name, tally.count, tally.bytes});
  for (const Route& route : facts.other_routes) suspect.other_paths.push_back(PathOf(route));
  return suspect;
}

}  // namespace heapcensus
