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
constexpr std::string_view kFormats = "text|json";
constexpr std::string_view kSorts = "size|retained|count";
constexpr std::string_view kEngines = "auto|snapshot|jvmti";
constexpr std::string_view kSignals = "none|QUIT|USR1";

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

bool SetSignal(Request& request, std::string_view value) {
  if (Lowercase(value).starts_with("sig")) value.remove_prefix(3);
  return Set(request.signal, Choose<Signal>(kSignals, value));
}

constexpr std::array kCommands{
    CommandSpec{"histogram", Command::kHistogram, false,
                "count, size and retained size by class, and who holds the first row or class= (default)"},
    CommandSpec{"count", Command::kCount, true, "count and size of class="},
    CommandSpec{"stats", Command::kStats, true, "count, size, retained size and reachable size of class="},
    CommandSpec{"referrers", Command::kReferrers, true,
                "the classes, fields and roots that hold class=, level by level"},
    CommandSpec{"help", Command::kHelp, false, "this text"},
};

using Value = std::string_view;

constexpr std::array kOptions{
    OptionSpec{"file", "PATH", "a path in which % is followed by p, t, n or %", "/tmp/heap-%p.txt",
               "append to PATH (%p pid, %t time, %n sequence), stdout (default) or stderr",
               [](Request& r, Value v) { return IsFilePattern(r.file = v); }},
    OptionSpec{"format", kFormats, "", "json", "default: json for a .json file, else text",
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
    OptionSpec{"include", "NAME", kExpectsClass, "com.acme.*", "show only these classes' rows; repeatable",
               [](Request& r, Value v) { return Append(r.include, v); }},
    OptionSpec{"exclude", "NAME", kExpectsClass, "java.*", "hide these classes' rows; repeatable",
               [](Request& r, Value v) { return Append(r.exclude, v); }},
    OptionSpec{"depth", "N", "a whole number from 0 to 32", "5", "referrer levels, 0 to 32 (default 3)",
               [](Request& r, Value v) { return Set(r.depth, ParseInteger(v, kMaxDepth)); }},
    OptionSpec{"shallow", "", "", "", "counts and sizes only, garbage included; no-shallow undoes it",
               [](Request& r, Value v) { return Set(r.shallow, std::optional(v == "on")); }},
    OptionSpec{"engine", kEngines, "", "jvmti", "default auto: snapshot where it is proven, else jvmti",
               [](Request& r, Value v) { return Set(r.engine, Choose<Engine>(kEngines, v)); }},
    OptionSpec{"mode", "OCTAL", "octal permissions up to 0777", "0640",
               "permissions of a new file (default 0600)",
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
};

}  // namespace

std::span<const CommandSpec> Commands() { return kCommands; }
std::span<const OptionSpec> Options() { return kOptions; }

const CommandSpec& SpecOf(Command command) { return kCommands.at(static_cast<std::size_t>(command)); }
std::string_view NameOf(Engine engine) { return Split(kEngines, '|').at(static_cast<std::size_t>(engine)); }

void Validate(const Request& request) {
  constexpr StatusCode kBad = StatusCode::kBadRequest;
  const CommandSpec& spec = SpecOf(request.command);
  if (spec.needs_class && request.classes.empty()) {
    throw Failure(kBad, "{0} needs a class; add one, as in {0},class:java.lang.String", spec.name);
  }
  if (request.depth > kMaxDepth) throw Failure(kBad, "depth is at most {}; ask for fewer levels", kMaxDepth);
  if (!request.shallow) return;
  if (request.command == Command::kStats || request.command == Command::kReferrers) {
    throw Failure(kBad, "shallow follows no references, which {} needs; drop shallow, or use count",
                  spec.name);
  }
  if (request.sort == Sort::kRetained) {
    throw Failure(kBad, "shallow gives no retained sizes to sort by; drop shallow or sort=retained");
  }
  if (request.engine == Engine::kSnapshot) {
    throw Failure(kBad, "only the jvmti engine makes shallow reports; drop shallow or engine=snapshot");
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
    text += fmt::format("  {:<28}{}\n", form, spec.summary);
  }
  return text + "\nSIZE takes k, m or g. TIME takes ms, s, m or h, or is none.\n";
}

}  // namespace heapcensus
