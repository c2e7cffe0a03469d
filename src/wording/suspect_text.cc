#include "wording/suspect_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <utility>

#include "base/java_names.h"
#include "base/text.h"
#include "report/phrases.h"
#include "wording/route_text.h"

namespace heapcensus {
namespace {

using HolderKind = Holder::Kind;

constexpr std::size_t kOtherPaths = 3;

/// Without its package, which the path below the sentence shows.
std::string Short(const Type& type) { return TextOf(Type{ShortName(type.name), type.is_class_object}); }

std::string Objects(std::optional<std::uint64_t> count, const Type& type) {
  if (!count) return "instances of " + Short(type);
  return count == 1U ? "one " + Short(type) : Grouped(*count) + " instances of " + Short(type);
}

std::string FieldText(const std::pair<Type, Link>& field) {
  return Short(field.first) + '.' + field.second.name;
}

std::string VariableText(const ThreadVariable& variable) {
  return variable.owner ? "the ThreadLocal in " + NameOf(*variable.owner)
                        : "a ThreadLocal that is no longer in use";
}

std::string OwnerText(const SuspectFacts& suspect) {
  const Holder& first = suspect.holders.all[0];
  if (first.kind != HolderKind::kThreadLocal || !suspect.thread_variable) return NameOf(first);
  return suspect.thread_variable->owner ? NameOf(*suspect.thread_variable->owner)
                                        : VariableText(*suspect.thread_variable);
}

/// `one HashMap with 20,000 entries`
std::string ContainerText(const ContainerFacts& container) {
  std::string text = Objects(container.count, container.type);
  if (container.entries) text += " with " + Counted(*container.entries, "entry", "entries");
  return container.through ? text + ", through " + FieldText(*container.through) : text;
}

/// Those of the holders that hold for longer than a call.
std::vector<std::string> LastingHolders(const Holders& holders) {
  std::vector<std::string> names;
  for (const Holder& holder : holders.all) {
    if (!holder.is_local() || holders.all[0].is_local()) names.push_back(NameOf(holder));
  }
  return names;
}

bool MustAllLetGo(const Holders& holders) {
  return LastingHolders(holders).size() > 1 && std::ranges::any_of(holders.all, &Holder::is_second_hold);
}

/// Only what dominates the memory is said to hold it.
std::string FirstSentence(const SuspectFacts& suspect, const std::string& amount) {
  const Holders& holders = suspect.holders;
  const Holder& first = holders.all[0];
  const std::string objects = Objects(suspect.count, suspect.type);
  const char* retain = suspect.count == 1 ? "retains" : "retain";
  if (suspect.type.is_class_object && suspect.count == 1)
    return fmt::format("The static fields of {} hold {}.", suspect.type.name, amount);
  if (holders.scattered)
    return fmt::format("{} {} {}. They are held in many ways, most of all by {}.", objects, retain, amount,
                       NameOf(first));
  if (const auto& threads = suspect.virtual_threads) {
    const std::string where =
        threads->method.empty()
            ? ""
            : fmt::format(threads->all_examined_agree ? fmt::runtime(" that are {}in {}")
                                                      : fmt::runtime(", most of them {}in {},"),
                          threads->are_parked ? "parked " : "", threads->method);
    return fmt::format("{}{} hold {}. They are reached from {}.",
                       threads->count ? Grouped(*threads->count) + " virtual threads" : "Virtual threads",
                       where, amount, NameOf(first));
  }
  if (suspect.task_queue) {
    const std::string executor =
        first.kind == HolderKind::kThreadField ? ThreadsText(PathOf(first.route)) : NameOf(first);
    return fmt::format("The queue of {} holds {}: {} in {}.", executor, amount,
                       Counted(suspect.task_queue->tasks, "task waits", "tasks wait"),
                       FieldText(suspect.container.through.value()));
  }

  const std::vector<std::string> names = LastingHolders(holders);
  if (holders.left == Holders::Left::kUnknown) {
    return fmt::format("{} {} {}. Among what refers to {} {} {}.", objects, retain, amount,
                       suspect.count == 1 ? "it" : "them", names.size() == 1 ? "is" : "are", Listed(names));
  }
  const std::string held = (holders.left == Holders::Left::kLittle ? "most of " : "") + amount;
  if (names.size() > 1) {
    const bool same_container = std::ranges::all_of(holders.all, [&](const Holder& holder) {
      const auto& [trail, at] = holder.trails[0];
      return std::count(trail.nodes.begin(), trail.nodes.end(), suspect.container.nodes[0]) > 0;
    });
    return fmt::format("{} together hold {} in {}.{}", Listed(names), held,
                       same_container ? ContainerText(suspect.container) : objects,
                       MustAllLetGo(holders) ? " All of them must let go." : "");
  }
  if (first.kind == HolderKind::kThreadLocal && suspect.thread_variable) {
    return fmt::format("The values of {} hold {} in {}, in {}.", VariableText(*suspect.thread_variable), held,
                       ContainerText(suspect.container),
                       first.route.thread_count > 0 ? ThreadsText(PathOf(first.route)) : "its threads");
  }
  if (first.kind == HolderKind::kRoot && first.route.origin.root == RootKind::kNone)
    return fmt::format("{} is in {}.", held, ContainerText(suspect.container));
  return fmt::format("{} holds {} in {}.", names[0], held, ContainerText(suspect.container));
}

std::string ContentsText(const SuspectFacts& suspect) {
  if (suspect.virtual_threads) return "";
  if (const auto& queue = suspect.task_queue) {
    std::string text = queue->task_class.empty() || queue->task_class.ends_with("FutureTask")
                           ? ""
                           : fmt::format(" They are instances of {}.", Short({queue->task_class}));
    if (queue->cancelled.value_or(0) > 0)
      text += fmt::format(" {} of them {} cancelled.", Grouped(*queue->cancelled),
                          queue->cancelled == 1U ? "is" : "are");
    if (queue->cancelled.value_or(0) * 2 <= queue->tasks) return text;
    if (queue->executor.name == "java.util.Timer") return text + " Timer.purge() removes those.";
    return text + (queue->executor.name.ends_with("ScheduledThreadPoolExecutor")
                       ? " setRemoveOnCancelPolicy(true) removes those at once."
                       : " purge() removes those.");
  }
  const ContainerFacts& container = suspect.container;
  std::string text;
  if (!container.value_class.empty() &&
      container.value_class != (LastingHolders(suspect.holders).size() > 1 ? suspect.type.name : "") &&
      !suspect.holders.scattered)
    text = fmt::format(" {} {} are instances of {}.", container.all_of_that_class ? "The" : "Most of the",
                       container.has_keys ? "values" : "entries", Short({container.value_class}));
  if (suspect.element_count > 1 && suspect.element_class != container.value_class)
    text += fmt::format(" Most of the memory is retained by {}.",
                        Objects(suspect.element_count, {suspect.element_class}));
  return text;
}

std::string IndirectHoldersText(const SuspectFacts& suspect) {
  // A Var has a name of its own, which says all about who has it.
  if (!suspect.indirect_holders || !suspect.holders.all[0].name.empty()) return "";
  const auto& [kept, indirect] = *suspect.indirect_holders;
  const std::string names =
      Listed(LastingHolders(indirect)) + (indirect.left == Holders::Left::kUnknown ? ", among others" : "");
  const char* all =
      indirect.left != Holders::Left::kUnknown && MustAllLetGo(indirect) ? "; all of them must let go" : "";
  if (!kept.is_class_object)
    return indirect.left == Holders::Left::kUnknown || indirect.all.size() < 2
               ? ""
               : fmt::format(" The {} itself is kept alive by {}.", Short(kept), names);
  if (suspect.class_copies > 1)
    return fmt::format(" Its class is in {} class loaders, kept alive by {}{}.",
                       Grouped(suspect.class_copies), names, all);
  return indirect.left == Holders::Left::kUnknown
             ? ""
             : fmt::format(" Its class loader is kept alive by {}{}.", names, all);
}

std::string Remarks(const SuspectFacts& suspect) {
  const Holder& first = suspect.holders.all[0];
  std::string text;
  if (suspect.key_cycle) {
    text +=
        suspect.key_cycle->first.name.empty()
            ? " The weak map never drops an entry, because its values refer to their own keys."
            : fmt::format(
                  " The weak map never drops an entry, because its values hold their own keys through {}.",
                  FieldText(*suspect.key_cycle));
  }
  if (suspect.thread_variable && first.kind != HolderKind::kThreadLocal)
    text += fmt::format(" Threads keep it through {}.", VariableText(*suspect.thread_variable));
  if (first.name.empty() && suspect.owners == 1 && suspect.owners_in_heap > 2 && suspect.count == 1)
    text += fmt::format(" That is in one of the {}.", Objects(suspect.owners_in_heap, first.owner));
  text += IndirectHoldersText(suspect);
  if (first.owner.name == "org.apache.spark.storage.memory.MemoryStore")
    text +=
        " Spark keeps cached tables and broadcasts there: unpersist some, or lower spark.memory.fraction.";
  const auto local = std::ranges::find_if(suspect.holders.all, &Holder::is_local);
  if (!first.is_local() && local != suspect.holders.all.end() && !suspect.task_queue)
    text += fmt::format(" While its call runs, {} refers to it too.", NameOf(*local));
  if (suspect.loaders_inside > 0)
    text += fmt::format(" That keeps {} alive.",
                        Counted(suspect.loaders_inside, "class loader", "class loaders"));
  return first.route.soft ? text + " The path has a soft reference, which the JVM may clear." : text;
}

std::string FinalizersText(const SuspectFacts& suspect, const std::string& amount) {
  const Finalizers& found = *suspect.finalizers;
  const auto objects = [&](std::uint64_t count) {
    return found.object_class.empty() ? Counted(count, "object", "objects")
                                      : Objects(count, {found.object_class});
  };
  const std::string waiting =
      found.waiting == 0 ? "None waits for finalize()."
                         : fmt::format("{} for finalize().", Counted(found.waiting, "waits", "wait"));
  if (found.in_use * 2 > found.count) {
    return fmt::format(
        "{} refers to objects with a finalize() method, and the JVM's records of {} take {}. {} of them are "
        "still in use. {}",
        NameOf(suspect.holders.all[0]), objects(found.count), amount, Grouped(found.in_use), waiting);
  }
  if (found.waiting * 2 > found.count)
    return fmt::format(
        "{} wait for finalize(), and hold {}. See whether the Finalizer thread is stuck or slow.",
        objects(found.waiting), amount);
  return fmt::format(
      "{} with a finalize() method are no longer in use, and hold {} until a collection finds that out. {}",
      objects(found.count - found.in_use), amount, waiting);
}

std::string ValuesSentences(const SuspectFacts& suspect) {
  std::vector<Identifier> names = suspect.values;
  std::string text;
  if (!names.empty() && names.back().name == kKeyPrefix) {
    text = " Its keys start with " + Quoted(names.back().value) + '.';
    names.pop_back();
  }
  std::vector<std::string> same;
  std::vector<std::string> differing;
  for (const Identifier& part : suspect.key_summary) {
    const std::string value = part.is_text ? Quoted(part.value) : part.value;
    if (part.scope == Identifier::Scope::kInMost)
      same.push_back(part.name.empty() ? "the value " + value : part.name + " = " + value);
    if (part.scope == Identifier::Scope::kInOne)
      differing.push_back((part.name.empty() ? "their value" : part.name) + " (such as " + value + ')');
  }
  const char* they = suspect.container.has_keys ? "keys" : "entries";
  if (!same.empty()) text += fmt::format(" Nearly all {} have {}.", they, Listed(same));
  if (!differing.empty()) text += fmt::format(" The {} differ in {}.", they, Listed(differing));
  return names.empty() || !suspect.holders.all[0].name.empty()
             ? text
             : fmt::format(" It lies in the {}{}.{}", Short(suspect.identified), ValuesText(ValuesOf(names)),
                           text);
}

Suspect WithSummary(const SuspectFacts& facts, std::string summary) {
  Suspect suspect{std::move(summary),
                  TextOf(facts.type),
                  facts.count,
                  facts.retained.bytes,
                  facts.retained.count,
                  {},
                  PathOf(facts.holders.all[0].route),
                  {}};
  for (const auto& [name, tally] : facts.contents)
    suspect.contents.push_back({name, tally.count, tally.bytes});
  const auto add_paths = [&](const Holders& holders) {
    for (const Holder& holder : std::span(holders.all).subspan(1)) {
      if (suspect.other_paths.size() < kOtherPaths && !holders.scattered &&
          (!holder.is_local() || holders.all[0].is_local()))
        suspect.other_paths.push_back(PathOf(holder.route));
    }
  };
  if (!facts.task_queue) add_paths(facts.holders);
  if (!IndirectHoldersText(facts).empty() && facts.indirect_holders->second.left != Holders::Left::kUnknown)
    add_paths(facts.indirect_holders->second);
  // Where a class loader is the leak, the way to it matters.
  if (!IndirectHoldersText(facts).empty()) suspect.path.start = 0;
  const Holder& first = facts.holders.all[0];
  const auto blamed = std::find_if(suspect.path.steps.rbegin(), suspect.path.steps.rend(),
                                   [&](const PathStep& step) { return step.field == TextOf(first.link); });
  if (blamed != suspect.path.steps.rend()) blamed->is_blamed = true;
  suspect.owner = OwnerText(facts);
  if (suspect.path.steps.back().name == suspect.name) suspect.id = suspect.path.steps.back().id;
  suspect.values = ValuesOf(facts.values);
  suspect.summary += ValuesSentences(facts);
  suspect.entries = facts.container.entries;
  suspect.value_class = facts.container.value_class;
  if (facts.within) suspect.within = *facts.within + 1;
  return suspect;
}

std::string ReferrerSentence(const SuspectFacts& suspect) {
  const Holder& first = suspect.holders.all[0];
  const std::string origin = OriginText(PathOf(first.route));
  return fmt::format(
      " {} refers to {}{}.", NameOf(first),
      suspect.holders.scattered ? "some of them"
      : suspect.count == 1      ? "it"
                                : "them",
      first.kind != HolderKind::kField || origin == NameOf(first) ? "" : ", and is reached from " + origin);
}

struct NativeWords {
  const char* key;
  const char* one;
  const char* many;
  const char* hint;
};

const NativeWords& WordsFor(NativeKind kind) {
  static constexpr std::array<NativeWords, 5> kWords{{
      {"direct_buffers", "direct buffer", "direct buffers",
       "A buffer's memory stays until the buffer is collected, or until its pool frees it."},
      {"inflaters", "open Inflater", "open Inflaters",
       "Each has about 40 KiB until end() is called, or its stream is closed."},
      {"deflaters", "open Deflater", "open Deflaters",
       "Each has about 260 KiB until end() is called, or its stream is closed."},
      {"mapped_files", "mapped file", "mapped files",
       "A mapping stays until its buffer is collected, and Linux allows about 65,000."},
      {"threads", "thread", "threads", "Each has a stack, of which it may use 1 MiB by default."},
  }};
  return kWords.at(static_cast<std::size_t>(kind));
}

}  // namespace

std::string NameOf(const Holder& holder) {
  if (!holder.name.empty()) return holder.name;
  if (holder.link.kind == LinkKind::kStaticField) return TextOf(holder.link);
  if (holder.kind == HolderKind::kField) return FieldText({holder.owner, holder.link});
  const RootPath path = PathOf(holder.route);
  if (holder.kind == HolderKind::kThreadLocal)
    return "a ThreadLocal's value" + (path.thread_count > 0 ? " in " + ThreadsText(path) : "");
  if (holder.kind == HolderKind::kThreadField)
    return "Thread." + holder.link.name + (path.root == "thread" ? " of " + ThreadsText(path) : "");
  return OriginText(path);
}

Suspect SuspectOf(const SuspectFacts& facts, std::uint64_t heap_bytes) {
  const std::string amount =
      fmt::format("{} of the {} ({})", Share(facts.retained.bytes, heap_bytes),
                  facts.holders.all[0].route.origin.root == RootKind::kNone ? "dump" : "heap",
                  ReadableBytes(facts.retained.bytes));
  return WithSummary(facts, facts.finalizers
                                ? FinalizersText(facts, amount)
                                : FirstSentence(facts, amount) + ContentsText(facts) + Remarks(facts));
}

Suspect SuspectOf(const NativeFacts& facts) {
  const SuspectFacts& suspect = facts.suspect.value();
  const NativeWords& words = WordsFor(facts.kind);
  const Holder& first = suspect.holders.all[0];
  const bool is_exact = facts.kind == NativeKind::kDirectBuffer || facts.kind == NativeKind::kMappedFile;
  std::string text = fmt::format("{}{} outside the heap is in {}.", is_exact ? "" : "About ",
                                 ReadableBytes(facts.bytes), Counted(facts.count, words.one, words.many));
  if (facts.kind != NativeKind::kThread) text += ReferrerSentence(suspect);
  if (facts.pooled)
    text += fmt::format(" Netty's pools have {} of it, and {} of that is in use.{}",
                        ReadableBytes(facts.pooled->bytes), ReadableBytes(facts.pooled->used_bytes),
                        facts.pooled->used_bytes * 2 > facts.pooled->bytes
                            ? " If that grows, look for a ByteBuf that is not released, with "
                              "-Dio.netty.leakDetection.level=paranoid."
                            : " For smaller pools, lower -Dio.netty.allocator.numDirectArenas.");
  if (std::ranges::count(first.route.hops, "sun.nio.ch.Util$BufferCache",
                         [](const Hop& hop) { return hop.type.name; }) > 0)
    text +=
        " The JDK keeps them for each thread that has read or written a large heap buffer; "
        "-Djdk.nio.maxCachedBufferSize=262144 stops that.";
  Suspect described = WithSummary(suspect, text + ' ' + words.hint);
  described.native_bytes = facts.bytes;
  return described;
}

NativeRow RowOf(const NativeFacts& facts) {
  const NativeWords& words = WordsFor(facts.kind);
  const bool is_exact = facts.kind == NativeKind::kDirectBuffer || facts.kind == NativeKind::kMappedFile;
  return {words.key, facts.count, is_exact ? std::optional(facts.bytes) : std::nullopt,
          fmt::format("{}. {}", Counted(facts.count, words.one, words.many), words.hint)};
}

std::vector<Suspect> Ranked(std::vector<Suspect> in_heap, const std::vector<Suspect>& outside) {
  for (const Suspect& added : outside) {
    const auto place = std::ranges::find_if(in_heap, [&](const Suspect& each) {
      return each.native_bytes.value_or(each.retained_bytes) < added.native_bytes;
    });
    for (Suspect& each : in_heap) {
      if (each.within > static_cast<std::uint64_t>(place - in_heap.begin())) ++*each.within;
    }
    in_heap.insert(place, added);
  }
  return in_heap;
}

Suspect SuspectOf(const SuspectFacts& facts, const NativeOwner& owner) {
  // A static field with an address has no holder but its class.
  const bool is_static = facts.type.is_class_object;
  Suspect described = WithSummary(facts, owner.summary + (is_static ? "" : ReferrerSentence(facts)));
  described.native_bytes = owner.bytes;
  if (is_static) described.owner = "static " + owner.owner;
  return described;
}

}  // namespace heapcensus
