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

struct Arguments {
  struct Option {
    std::string name;
    std::optional<std::string> value;
  };

  std::string
      command;  ///< In lower case; empty if none is given. `help`, `version` and `manual` for those flags.
  std::vector<Option> options;
  std::vector<std::string> operands;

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
