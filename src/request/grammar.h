#pragma once

#include <span>
#include <string>
#include <string_view>

#include "heapcensus/request.h"

// The one table of commands and options. Parsing and help both read it.
namespace heapcensus {

inline constexpr std::uint32_t kMaxDepth = 32;
inline constexpr std::size_t kMaxRequestBytes = 16384;

enum class CommandKind {
  kCensus,  ///< Counts the heap.
  kJvm,     ///< Asks the JVM something else.
  kAgent,   ///< Steers the agent.
  kSaved,   ///< Reads saved reports, so only the command line has it.
};

struct CommandSpec {
  std::string_view name;
  Command command;
  bool needs_class;
  std::string_view summary;
  CommandKind kind = CommandKind::kCensus;
};

struct OptionSpec {
  std::string_view name;
  std::string_view value;    ///< A placeholder, or choices separated by `|`. Empty for a switch.
  std::string_view expects;  ///< For error messages, where `value` lists no choices.
  std::string_view example;
  std::string_view summary;
  /// False if the value is malformed. A switch receives "on" or "off".
  bool (*apply)(Request& request, std::string_view value);

  bool may_stand_alone = false;  ///< Its value is then the example.

  bool is_switch() const { return value.empty(); }
};

std::span<const CommandSpec> Commands();
std::span<const OptionSpec> Options();

const CommandSpec& SpecOf(Command command);
std::string_view NameOf(Engine engine);
std::string_view NameOf(Format format);
std::optional<Command> CommandNamed(std::string_view name);
std::optional<Engine> EngineNamed(std::string_view name);

inline bool CountsHeap(const Request& request) {
  return SpecOf(request.command).kind == CommandKind::kCensus ||
         (request.command == Command::kThreads && request.sort == Sort::kRetained);
}
/// Then a request to a running JVM arms or disarms, and reports nothing now.
bool NamesTrigger(const Request& request);
/// Text and JSON are appended to a file; the other formats replace it.
inline bool Appends(Format format) { return format == Format::kText || format == Format::kJson; }
/// These formats show who retains what, so a histogram in them has that too.
inline bool IsDrawn(Format format) {
  return format == Format::kHtml || format == Format::kCollapsed || format == Format::kPprof;
}
inline bool IsGzipName(std::string_view path) { return path.ends_with(".gz"); }

/// Whether `file` is `stdout` or `stderr`.
bool NamesStream(const Request& request);

/// Throws a Failure if the options contradict each other or are out of range.
void Validate(const Request& request);

std::string HelpText();

}  // namespace heapcensus
