#include "request/grammar.h"

#include <algorithm>
#include <array>
#include <limits>

#include "base/failure.h"
#include "base/text.h"
#include "request/file_pattern.h"
#include "request/values.h"

namespace heapcensus {
namespace {

// Each list is in the order of its enum.
constexpr std::string_view kFormats = "text|json|html|collapsed|prometheus|pprof";
constexpr std::string_view kSorts = "size|retained|count";
constexpr std::string_view kGroupings = "class|package|loader";
constexpr std::string_view kEngines = "auto|snapshot|jvmti";
constexpr std::string_view kSignals = "none|QUIT|USR1";

constexpr std::string_view kThens = "continue|exit|kill|abort";
constexpr std::string_view kReplacements = "flush|lru";

constexpr std::string_view kExpectsMethod = "a class and a method, with * for any text";
constexpr std::string_view kExpectsClass = "a class name, a simple name, a JVM signature or a glob";
constexpr std::string_view kExpectsTime = "a time in ms, s, m or h (at most a year), or none";

template <class Enum>
std::optional<Enum> Choose(std::string_view choices, std::string_view value) {
  const std::vector<std::string_view> words = Split(choices, '|');
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (Lowercase(words[i]) == Lowercase(value)) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

template <class Member, class Value>
bool Set(Member& member, const std::optional<Value>& value) {
  if (value) member = *value;
  return value.has_value();
}

bool Append(std::vector<std::string>& list, std::string_view value) {
  list.emplace_back(value);
  return true;
}

bool IsShare(double percent) { return percent >= 1 && percent <= 90; }

bool SetSignal(Request& request, std::string_view value) {
  if (Lowercase(value).starts_with("sig")) value.remove_prefix(3);
  return Set(request.signal, Choose<Signal>(kSignals, value));
}

bool SetShare(Request& request, std::string_view value) {
  request.share_percent = ParseThreshold(value).value_or(Threshold{}).percent;
  return IsShare(request.share_percent);
}

bool SetInterval(Request& request, std::string_view value) {
  return Set(request.interval, ParseTime(value)) && request.interval->count() > 0;
}

bool SetTrack(Request& request, std::string_view value) {
  if (Lowercase(value) == "none") return Set(request.track_bytes, std::optional(0U));
  return Set(request.track_bytes, ParseSize(value)) && request.track_bytes >= 1U << 10 &&
         request.track_bytes <= 1U << 30;
}

bool SetCooldown(Request& request, std::string_view value) {
  // No cooldown, where `none` as a budget means no limit.
  return Set(request.cooldown, ParseTime(value == "0" || Lowercase(value) == "none" ? "0s" : value));
}

bool SetCacheSize(Request& request, std::string_view value) {
  const bool negative = value.starts_with('-');
  const auto size = ParseInteger(value.substr(negative ? 1 : 0), std::numeric_limits<std::uint32_t>::max());
  if (size) request.cache_size = negative ? -std::int64_t{*size} : *size;
  return size.has_value();
}

bool SetSocket(Request& request, std::string_view value) {
  request.socket = Lowercase(value) == "none" ? "" : value;
  return IsFilePattern(value);
}

bool AppendMethod(std::vector<std::string>& list, std::string_view value) {
  const std::size_t dot = value.rfind('.');
  const bool has_both = dot != std::string_view::npos && dot > 0 && dot + 1 < value.size();
  return has_both && value.find_first_of("() ") == std::string_view::npos && Append(list, value);
}

void ValidateTriggers(const Request& request) {
  constexpr StatusCode kBad = StatusCode::kBadRequest;
  if (request.then != Then::kContinue && request.oom == false) {
    throw Failure(kBad, "then follows an out-of-memory report, which no-oom turns off; drop one of them");
  }
  if (!request.source.empty() && request.enter.empty() && request.leave.empty()) {
    throw Failure(kBad, "source narrows a method hook; add one, as in enter:com.acme.Batch.run");
  }
  const bool threshold = !request.threshold.value_or(Threshold{}).is_none() ||
                         !request.container.value_or(Threshold{}).is_none();
  if (request.command == Command::kGc && (request.exit == true || threshold)) {
    throw Failure(kBad,
                  "gc can hang a shutdown and would set a threshold off again; drop exit and threshold");
  }
}

// In the order of the enum.
constexpr std::array kCommands{
    CommandSpec{"histogram", Command::kHistogram, false,
                "count, size and retained size by class, and who holds the first row or class= (default)"},
    CommandSpec{"count", Command::kCount, true, "count and size of class="},
    CommandSpec{"stats", Command::kStats, true, "count, size, retained size and reachable size of class="},
    CommandSpec{"referrers", Command::kReferrers, true,
                "the classes, fields and roots that hold class=, level by level"},
    CommandSpec{"help", Command::kHelp, false, "this text", CommandKind::kJvm},
    CommandSpec{"suspects", Command::kSuspects, false,
                "where the memory accumulates, and the fields that hold it"},
    CommandSpec{"paths", Command::kPaths, true,
                "the shortest paths from the roots to class=, by the bytes that they hold"},
    CommandSpec{"loaders", Command::kLoaders, false,
                "classes, instances and retained size by class loader, and what keeps each alive"},
    CommandSpec{"threads", Command::kThreads, false,
                "a thread dump; with sort=retained, what each thread retains", CommandKind::kJvm},
    CommandSpec{"gc", Command::kGc, false, "run a full collection", CommandKind::kJvm},
    CommandSpec{"status", Command::kStatus, false, "what is armed, and how the last reports went",
                CommandKind::kAgent},
    CommandSpec{"history", Command::kHistory, false, "show the cached reports, and keep them",
                CommandKind::kAgent},
    CommandSpec{"flush", Command::kFlush, false, "write the cached reports to their files",
                CommandKind::kAgent},
    CommandSpec{"clear", Command::kClear, false, "drop the cached reports", CommandKind::kAgent},
    CommandSpec{"stop", Command::kStop, false, "disarm every trigger, and end tracking", CommandKind::kAgent},
    CommandSpec{"diff", Command::kDiff, false, "what grew between two saved JSON reports (command line only)",
                CommandKind::kSaved},
    CommandSpec{"objects", Command::kObjects, false,
                "the single objects that retain most, of all classes or of class="},
    CommandSpec{"tree", Command::kTree, false, "who retains what, as a tree, from the top or from class="},
    CommandSpec{"dump", Command::kDump, false,
                "write the live objects to file= as a heap dump, without contents unless values is on"},
    CommandSpec{"waste", Command::kWaste, false,
                "what could be freed without a leak: copies, and empty or oversized collections and arrays"},
    CommandSpec{"sites", Command::kSites, false, "live bytes by the stack that allocated them; needs track"},
    CommandSpec{"memory", Command::kMemory, false,
                "what is wrong: all of the process's memory, in the heap and outside it, and its owners"},
};

using Value = std::string_view;

constexpr std::array kOptions{
    OptionSpec{"file", "PATH", "a path in which % is followed by p, t, n, h or %", "/tmp/heap-%p.txt",
               "write to PATH (%p pid, %t time, %n sequence, %h host), stdout (default) or stderr",
               [](Request& r, Value v) { return IsFilePattern(r.file = v); }},
    OptionSpec{"format", kFormats, "", "json",
               "default: by extension (.json, .html, .collapsed, .prom, .pprof), else text",
               [](Request& r, Value v) { return Set(r.format, Choose<Format>(kFormats, v)); }},
    OptionSpec{"top", "N", "a whole number, 0 for all rows", "20", "rows shown, 0 for all (default 30)",
               [](Request& r, Value v) {
                 return Set(r.top, ParseInteger(v, std::numeric_limits<std::uint32_t>::max()));
               }},
    OptionSpec{"sort", kSorts, "", "retained", "order of the rows (default size)",
               [](Request& r, Value v) { return Set(r.sort, Choose<Sort>(kSorts, v)); }},
    OptionSpec{"class", "NAME", kExpectsClass, "java.lang.String",
               "the class asked about: java.lang.String, String, [B, com.acme.*; repeatable",
               [](Request& r, Value v) { return Append(r.classes, v); }},
    OptionSpec{"subclasses", "", "", "",
               "class= takes in subclasses too, as it always does for interfaces and abstract classes",
               [](Request& r, Value v) { return Set(r.subclasses, std::optional(v == "on")); }},
    OptionSpec{"own", "PACKAGE", "a package, a class or a glob", "com.acme",
               "your own code, whose fields and lines verdicts prefer (default: inferred); repeatable",
               [](Request& r, Value v) { return Append(r.own, v); }},
    OptionSpec{"include", "NAME", kExpectsClass, "com.acme.*", "show only these classes' rows; repeatable",
               [](Request& r, Value v) { return Append(r.include, v); }},
    OptionSpec{"exclude", "NAME", kExpectsClass, "java.*", "hide these classes' rows; repeatable",
               [](Request& r, Value v) { return Append(r.exclude, v); }},
    OptionSpec{"depth", "N", "a whole number from 0 to 32", "5",
               "levels of referrers (default 3) or of tree (default 8), 0 to 32",
               [](Request& r, Value v) { return Set(r.depth, ParseInteger(v, kMaxDepth)); }},
    OptionSpec{"share", "N%", "a percentage from 1% to 90%, with its % sign", "3%",
               "a suspect retains more than this part of the heap (default 10%)", SetShare},
    OptionSpec{"group", kGroupings, "", "package", "what a histogram's rows are (default class)",
               [](Request& r, Value v) { return Set(r.group, Choose<GroupBy>(kGroupings, v)); }},
    OptionSpec{"values", "", "", "", "show the heap's contents where they tell which object is meant",
               [](Request& r, Value v) { return Set(r.values, std::optional(v == "on")); }},
    OptionSpec{"secrets", "", "", "", "with values, show credentials too, which are masked otherwise",
               [](Request& r, Value v) { return Set(r.secrets, std::optional(v == "on")); }},
    OptionSpec{"shallow", "", "", "", "counts and sizes only, garbage included; no-shallow undoes it",
               [](Request& r, Value v) { return Set(r.shallow, std::optional(v == "on")); }},
    OptionSpec{"engine", kEngines, "", "jvmti", "default auto: snapshot where it is proven, else jvmti",
               [](Request& r, Value v) { return Set(r.engine, Choose<Engine>(kEngines, v)); }},
    OptionSpec{"mode", "OCTAL", "octal permissions up to 0777", "0640",
               "permissions of a new file (default 0600; 0644 for prometheus)",
               [](Request& r, Value v) { return Set(r.mode, ParseInteger(v, 0777, 8)); }},
    OptionSpec{"maxpause", "TIME", kExpectsTime, "30s",
               "longest pause (default 5s; none with engine=jvmti or shallow)",
               [](Request& r, Value v) { return Set(r.max_pause, ParseTime(v)); }},
    OptionSpec{"maxmemory", "SIZE", "a size in bytes, k, m or g", "512m",
               "native memory for one report (default: 3/4 of what is free)",
               [](Request& r, Value v) { return Set(r.max_memory_bytes, ParseSize(v)); }},
    OptionSpec{"timeout", "TIME", kExpectsTime, "10m", "longest time for one report (default 5m)",
               [](Request& r, Value v) { return Set(r.timeout, ParseTime(v)); }},
    OptionSpec{"signal", kSignals, "", "USR1", "report whenever this signal arrives (at launch: QUIT)",
               SetSignal},
    OptionSpec{"oom", "", "", "", "report when memory runs out (at launch: on); no-oom turns it off",
               [](Request& r, Value v) { return Set(r.oom, std::optional(v == "on")); }},
    OptionSpec{"then", kThens, "", "exit",
               "what ends the JVM after an out-of-memory report (default continue)",
               [](Request& r, Value v) { return Set(r.then, Choose<Then>(kThens, v)); }},
    OptionSpec{"threshold", "N%|SIZE", "a percentage with its % sign, a size of 1k or more, or none", "85%",
               "report when the heap is still this full after a collection",
               [](Request& r, Value v) { return Set(r.threshold, ParseThreshold(v)); }},
    OptionSpec{"container", "N%|SIZE", "a percentage with its % sign, a size of 1k or more, or none", "90%",
               "report when the container is this full, before the kernel kills it",
               [](Request& r, Value v) { return Set(r.container, ParseThreshold(v)); }},
    OptionSpec{"interval", "TIME", "a time above 0 in ms, s, m or h (at most a year), or none", "5m",
               "report this often", SetInterval},
    OptionSpec{"exit", "", "", "", "report when the JVM shuts down; no-exit turns it off",
               [](Request& r, Value v) { return Set(r.exit, std::optional(v == "on")); }},
    OptionSpec{"enter", "METHOD", kExpectsMethod, "com.acme.Batch.run",
               "report when this method is entered; at launch only; repeatable",
               [](Request& r, Value v) { return AppendMethod(r.enter, v); }},
    OptionSpec{"return", "METHOD", kExpectsMethod, "com.acme.Batch.run",
               "report when this method returns or throws; at launch only; repeatable",
               [](Request& r, Value v) { return AppendMethod(r.leave, v); }},
    OptionSpec{"source", "FILE", "a source file's name, with * for any text", "Batch*.java",
               "hook only methods from this source file; repeatable",
               [](Request& r, Value v) { return Append(r.source, v); }},
    OptionSpec{
        "track", "SIZE", "a size from 1k to 1g, or none", "512k",
        "sample allocations about this far apart (alone: 512k), so that reports name the allocating line",
        SetTrack, true},
    OptionSpec{"privateheap", "", "", "",
               "map generational ZGC's heap privately, for the shortest pause; at launch only",
               [](Request& r, Value v) { return Set(r.private_heap, std::optional(v == "on")); }},
    OptionSpec{"cooldown", "TIME", kExpectsTime, "10m",
               "least time between two reports of oom, threshold, container or a hook (default 60s)",
               SetCooldown},
    OptionSpec{"cachesize", "N", "a whole number: 0 for no cache, or a negative one for all reports", "30",
               "triggered reports to keep in memory, negative for all (default 0)", SetCacheSize},
    OptionSpec{
        "cachereplacement", kReplacements, "", "lru",
        "a full cache is written out (default), or drops its oldest report",
        [](Request& r, Value v) { return Set(r.cache_replacement, Choose<Replacement>(kReplacements, v)); }},
    OptionSpec{"socket", "PATH", "a path in which % is followed by p, t, n, h or %, or none",
               "/tmp/heapcensus-%p.sock", "take requests on this Unix socket; none closes it", SetSocket},
};

}  // namespace

std::span<const CommandSpec> Commands() { return kCommands; }
std::span<const OptionSpec> Options() { return kOptions; }

const CommandSpec& SpecOf(Command command) { return kCommands.at(static_cast<std::size_t>(command)); }
std::string_view NameOf(Engine engine) {
  return engine == Engine::kDump ? "dump" : Split(kEngines, '|').at(static_cast<std::size_t>(engine));
}

std::string_view NameOf(Format format) { return Split(kFormats, '|').at(static_cast<std::size_t>(format)); }

std::optional<Command> CommandNamed(std::string_view name) {
  for (const CommandSpec& spec : kCommands) {
    if (spec.name == name) return spec.command;
  }
  return std::nullopt;
}

std::optional<Engine> EngineNamed(std::string_view name) {
  return name == "dump" ? Engine::kDump : Choose<Engine>(kEngines, name);
}

bool NamesTrigger(const Request& request) {
  const bool named = request.signal || request.oom || request.threshold || request.container ||
                     request.interval || request.exit || request.socket || request.track_bytes ||
                     !request.enter.empty() || !request.leave.empty();
  return named && request.command != Command::kHelp;
}

bool NamesStream(const Request& request) {
  const std::string name = Lowercase(request.file);
  return name == "stdout" || name == "stderr";
}

void Validate(const Request& request) {
  constexpr StatusCode kBad = StatusCode::kBadRequest;
  const CommandSpec& spec = SpecOf(request.command);
  if (spec.kind == CommandKind::kSaved) {
    throw Failure(kBad, "{0} reads saved reports; run heapcensus {0} BEFORE.json AFTER.json", spec.name);
  }
  if (spec.needs_class && request.classes.empty()) {
    throw Failure(kBad, "{0} needs a class; add one, as in {0},class:java.lang.String", spec.name);
  }
  if (request.depth > kMaxDepth) throw Failure(kBad, "depth is at most {}; ask for fewer levels", kMaxDepth);
  if (request.engine == Engine::kDump)
    throw Failure(kBad,
                  "the engine dump cannot be asked for; give the command line a dump in place of a pid");
  if (request.command == Command::kDump && request.cache_size != 0)
    throw Failure(kBad, "a dump cannot be cached; drop cachesize");
  if (!IsShare(request.share_percent)) throw Failure(kBad, "share is from 1% to 90%; give one of those");
  if (request.secrets && !request.values)
    throw Failure(kBad, "secrets lifts the mask from values; add values");
  if (request.subclasses && request.classes.empty())
    throw Failure(kBad, "subclasses widens a class; add one, as in class:java.util.HashMap");
  ValidateTriggers(request);
  if (request.group != GroupBy::kClass && request.command != Command::kHistogram)
    throw Failure(kBad, "group is for histogram, not for {}; drop one of them", spec.name);
  if (!CountsHeap(request)) {
    if (Appends(FormatOf(request))) return;
    throw Failure(kBad, "{} shows a heap's figures, and {} has none; use text or json",
                  NameOf(FormatOf(request)), spec.name);
  }
  if (!request.shallow) return;
  if (request.command != Command::kHistogram && request.command != Command::kCount &&
      request.command != Command::kMemory) {
    throw Failure(kBad, "shallow follows no references, which {} needs; drop shallow, or use count",
                  spec.name);
  }
  if (request.sort == Sort::kRetained) {
    throw Failure(kBad, "shallow gives no retained sizes to sort by; drop shallow or sort=retained");
  }
}

std::string HelpText() {
  std::string text =
      "heapcensus " HEAPCENSUS_VERSION
      ": what fills a JVM's heap, and who holds it\n\n"
      "  java -agentpath:/path/libheapcensus.so=REQUEST ...     then: kill -QUIT PID\n"
      "  jcmd PID JVMTI.agent_load /path/libheapcensus.so REQUEST\n\n"
      "A request is a command and options, separated by commas: histogram,top:20,file:/tmp/heap.json\n"
      "key=value and key:value mean the same. Use the colon with jcmd, which cuts a request at '='.\n\n"
      "Commands\n";
  for (const CommandSpec& spec : kCommands) text += fmt::format("  {:<11}{}\n", spec.name, spec.summary);
  text += "\nOptions\n";
  for (const OptionSpec& spec : kOptions) {
    const std::string form = fmt::format("{}{}{}", spec.name, spec.is_switch() ? "" : "=", spec.value);
    text += form.size() < 28 ? fmt::format("  {:<28}{}\n", form, spec.summary)
                             : fmt::format("  {}\n{:<30}{}\n", form, "", spec.summary);
  }
  return text + "\nSIZE takes k, m or g. TIME takes ms, s, m or h, or is none.\n";
}

}  // namespace heapcensus
