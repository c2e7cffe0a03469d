#pragma once

#include <string>
#include <string_view>

namespace heapcensus {

/// How the reader of a message would write an option.
enum class Spelling {
  kRequest,  ///< `top:0`, which works in every kind of request.
  kFlags,    ///< `--top 0`
};

std::string Spelt(std::string_view option, std::string_view value, Spelling spelling);

/// A message that was written for a request, with its remedies spelt as flags.
std::string WithFlags(std::string message);

}  // namespace heapcensus
