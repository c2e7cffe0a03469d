#include "analysis/leaks/suspect_summary.h"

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

struct Blame {
  std::string holder;
  std::string through;  ///< With its leading comma, or empty.
  std::size_t container = 0;
  bool via_loader = false;
};

Blame BlameOf(const RootPath& path) {
  const Steps& steps = path.steps;
  const auto first_static = std::find_if(steps.begin(), steps.end(), IsStatic);
  // Where the path reaches a class through its loader, as in an application server, the field is the news.
  const bool via_loader = first_static != steps.end() && first_static != steps.begin() &&
                          std::prev(first_static)->field == "(loaded class)";
  const std::size_t origin = via_loader ? static_cast<std::size_t>(first_static - steps.begin()) : 0;
  const std::size_t container = std::max(ContainerStep(steps), origin);
  const std::string through = Through(steps, origin, container);
  return {via_loader ? first_static->field : OriginText(path), through.empty() ? "" : ", through " + through,
          container, via_loader};
}

std::string Objects(std::uint64_t count, const std::string& name) {
  if (name == "jdk.internal.vm.StackChunk")
    return Counted(count, "stack of a virtual thread", "stacks of virtual threads");
  return count == 1 ? "one " + Short(name) : Grouped(count) + " instances of " + Short(name);
}

/// The sentences after the first.
std::string Remarks(const Suspect& suspect, const SuspectContext& context, const Blame& blame) {
  std::string text;
  for (const RootPath& other : suspect.other_paths) {
    text += fmt::format(" {} also held by {}.", suspect.count == 1 ? "It is" : "They are", HolderText(other));
  }
  if (context.element_count > 1) {
    text += fmt::format(" Most of that is retained by {}.",
                        Objects(context.element_count, context.element_class));
  }
  if (blame.via_loader && context.class_copies > 1) {
    text += fmt::format(" Its class is in {} class loaders, kept alive by {}.", Grouped(context.class_copies),
                        OriginText(suspect.path));
  }
  if (context.loaders_inside > 0) {
    text += fmt::format(" That keeps {} alive.",
                        Counted(context.loaders_inside, "class loader", "class loaders"));
  }
  if (blame.holder.starts_with("static java.lang.ref.Finalizer.")) {
    text += " These objects wait for finalize(); see whether the Finalizer thread is stuck.";
  } else if (suspect.path.soft) {
    text += " The path has a soft reference, which the JVM may clear.";
  }
  return text;
}

}  // namespace

std::string HolderText(const RootPath& path) {
  const Blame blame = BlameOf(path);
  return blame.holder + blame.through;
}

std::string Summarise(const Suspect& suspect, const SuspectContext& context) {
  const Blame blame = BlameOf(suspect.path);
  const std::string amount =
      fmt::format("{} of the heap ({})", Share(suspect.retained_bytes, context.heap_bytes),
                  ReadableBytes(suspect.retained_bytes));
  const bool plural = !blame.via_loader && suspect.path.root == "thread" && suspect.path.thread_count > 1;
  const std::string first =
      context.one_way ? fmt::format("{} {} {} in {}", blame.holder, plural ? "hold" : "holds", amount,
                                    Objects(suspect.count, suspect.path.steps[blame.container].name))
                      : fmt::format("{} retain {}. They are held in several ways, most of all by {}",
                                    Objects(suspect.count, suspect.name), amount, blame.holder);
  return first + blame.through + '.' + Remarks(suspect, context, blame);
}

}  // namespace heapcensus
