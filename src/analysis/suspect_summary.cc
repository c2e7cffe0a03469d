#include "analysis/suspect_summary.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/java_names.h"
#include "base/text.h"
#include "report/phrases.h"

namespace heapcensus {
namespace {

using Steps = std::vector<PathStep>;

bool IsStatic(const PathStep& step) { return step.field.starts_with("static "); }
bool IsNamedField(const PathStep& step) { return step.field != "[]" && !step.field.starts_with('('); }

/// Without its package, which the path below the sentence shows.
std::string Short(const std::string& name) {
  const std::string whole = name.substr(name.starts_with("class ") ? 6 : 0);
  const std::string simple = whole.substr(whole.rfind('.') + 1);
  return name.starts_with("class ") ? "class " + simple : simple;
}

/// Nobody thinks of a map's table, but of the map.
std::size_t ContainerStep(const Steps& steps) {
  std::size_t at = steps.size() - 1;
  while (at > 0 && steps[at].name.ends_with("[]") && steps[at].field != "[]" &&
         steps[at - 1].name.starts_with("java.") && !IsStatic(steps[at])) {
    --at;
  }
  return at;
}

/// The field to look at in the source, if the origin is not the whole story.
std::string Through(const Steps& steps, std::size_t origin, std::size_t container) {
  for (std::size_t at = container; at > origin; --at) {
    if (IsStatic(steps[at])) return steps[at].field;
    if (steps[at].field == "threadLocals" || steps[at].field == "inheritableThreadLocals") {
      return fmt::format("a ThreadLocal (Thread.{})", steps[at].field);
    }
    if (IsNamedField(steps[at]) && !IsJdkName(steps[at - 1].name))
      return Short(steps[at - 1].name) + '.' + steps[at].field;
  }
  const bool in_a_field = container > origin && IsNamedField(steps[container]) &&
                          steps[container - 1].name.find('$') == std::string::npos;
  return in_a_field ? Short(steps[container - 1].name) + '.' + steps[container].field : "";
}

}  // namespace

std::string Summarise(const Suspect& suspect, const SuspectContext& context) {
  const Steps& steps = suspect.path.steps;
  const auto first_static = std::find_if(steps.begin(), steps.end(), IsStatic);
  // Where the path reaches a class through its loader, as in an application server, the field is the news.
  const bool via_loader = first_static != steps.end() && first_static != steps.begin() &&
                          std::prev(first_static)->field == "(loaded class)" && context.loaders_inside == 0;
  const std::size_t origin = via_loader ? static_cast<std::size_t>(first_static - steps.begin()) : 0;
  const std::size_t container = std::max(ContainerStep(steps), origin);
  const std::string holder = via_loader ? first_static->field : OriginText(suspect.path);
  const std::string through = Through(steps, origin, container);
  const std::string amount =
      fmt::format("{} of the heap ({})", Share(suspect.retained_bytes, context.heap_bytes),
                  ReadableBytes(suspect.retained_bytes));
  const std::string objects = suspect.count == 1
                                  ? "one " + Short(steps[container].name)
                                  : Grouped(suspect.count) + " instances of " + Short(steps[container].name);
  const bool plural = !via_loader && suspect.path.root == "thread" && suspect.path.thread_count > 1;
  std::string text =
      context.one_way
          ? fmt::format("{} {} {} in {}", holder, plural ? "hold" : "holds", amount, objects)
          : fmt::format("{} instances of {} retain {}. They are held in several ways, most of all by {}",
                        Grouped(suspect.count), Short(suspect.name), amount, holder);
  if (!through.empty()) text += ", through " + through;
  text += suspect.path.soft ? ", though only by a soft or finalizer reference." : ".";
  if (context.loaders_inside > 0) {
    text += fmt::format(" That keeps {} alive.",
                        Counted(context.loaders_inside, "class loader", "class loaders"));
  }
  return text;
}

}  // namespace heapcensus
