#pragma once

#include <array>
#include <string>
#include <vector>

#include "heapcensus/request.h"

namespace heapcensus::cli {

struct ShortFlag {
  char letter;
  std::string_view option;
};

/// As async-profiler has them.
inline constexpr std::array kShortFlags{ShortFlag{'f', "file"}, ShortFlag{'o', "format"},
                                        ShortFlag{'I', "include"}, ShortFlag{'X', "exclude"}};

/// A command or an option that only the command line has. The others are in request/grammar.h.
struct OwnWord {
  std::string_view name;
  std::string_view value;  ///< For an option, a placeholder; empty for a switch.
  std::string_view summary;
};

inline constexpr std::array kOwnCommands{
    OwnWord{"inspect", "", "one object of a dump, or a class: fields, entries, referrers and path"},
    OwnWord{"query", "", "ask a dump in SQL; each class is a table. -o takes text, json or csv"},
    OwnWord{"explore", "", "browse a dump's objects in a web browser"},
    OwnWord{"mcp", "", "answer an assistant, by the Model Context Protocol"},
    OwnWord{"render", "", "turn saved JSON reports into another format"},
    OwnWord{"list", "", "the running JVMs"}};

inline constexpr std::array kOwnOptions{
    OwnWord{"page", "N", "for inspect and query: which page of --top rows (default 1)"},
    OwnWord{"port", "N", "for explore: the port on 127.0.0.1 (default: any free one)"},
    OwnWord{"member", "NAME", "which dump to read, in an archive that has several"},
    OwnWord{"unrooted", "", "in a dump, count the objects that no root reaches too"},
    OwnWord{"index", "", "keep a large dump's index in the cache folder (default on)"},
    OwnWord{"indexlimit", "SIZE", "the most that this folder holds (default 10g)"}};

struct Arguments {
  struct Option {
    std::string name;
    std::optional<std::string> value;
  };

  std::string
      command;  ///< In lower case; empty if none is given. `help`, `version` and `manual` for those flags.
  std::vector<Option> options;
  std::vector<std::string> operands;

  /// Removes an option, and gives its last value: `on` or `off` for a switch.
  std::optional<std::string> Take(std::string_view name);
  /// The same for a whole number in that range. Throws a Failure.
  std::optional<std::uint32_t> TakeNumber(std::string_view name, std::uint32_t least, std::uint32_t most);
  /// The options as a request, after `first`. Throws a Failure for a value that a request cannot carry.
  std::string RequestText(std::string_view first) const;
  /// Throws a Failure.
  Request ToRequest(std::string_view first) const;
  /// Throws a Failure if another option is given.
  void AllowOnly(std::initializer_list<std::string_view> names) const;
};

/// Throws a Failure.
Arguments ParseArguments(int count, char** words);

}  // namespace heapcensus::cli
