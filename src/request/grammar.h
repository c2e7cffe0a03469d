#pragma once

#include <span>
#include <string>
#include <string_view>

#include "heapcensus/request.h"

// The one table of commands and options. Parsing and help both read it.
namespace heapcensus {

inline constexpr std::uint32_t kMaxDepth = 32;

struct CommandSpec {
  std::string_view name;
  Command command;
  bool needs_class;
  std::string_view summary;
};

struct OptionSpec {
  std::string_view name;
  std::string_view value;    ///< A placeholder, or choices separated by `|`. Empty for a switch.
  std::string_view expects;  ///< For error messages, where `value` lists no choices.
  std::string_view example;
  std::string_view summary;
  /// False if the value is malformed. A switch receives "on" or "off".
  bool (*apply)(Request& request, std::string_view value);

  bool is_switch() const { return value.empty(); }
};

std::span<const CommandSpec> Commands();
std::span<const OptionSpec> Options();

const CommandSpec& SpecOf(Command command);
std::string_view NameOf(Engine engine);

/// Throws a Failure if the options contradict each other or are out of range.
void Validate(const Request& request);

std::string HelpText();

}  // namespace heapcensus
