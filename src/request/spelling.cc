#include "request/spelling.h"

#include <fmt/format.h>

#include "base/text.h"
#include "request/grammar.h"

namespace heapcensus {

std::string Spelt(std::string_view option, std::string_view value, Spelling spelling) {
  return spelling == Spelling::kFlags ? fmt::format("--{} {}", option, value)
                                      : fmt::format("{}:{}", option, value);
}

std::string WithFlags(std::string message) {
  ReplaceAll(message, "point file= ", "point -f ");
  for (const OptionSpec& spec : Options()) {
    for (const char* before : {"as in ", "; ", "use ", "with "}) {
      ReplaceAll(message, fmt::format("{}{}:", before, spec.name), fmt::format("{}--{} ", before, spec.name));
    }
    ReplaceAll(message, fmt::format("raise {}", spec.name), fmt::format("raise --{}", spec.name));
  }
  ReplaceAll(message, ",class:", " --class ");
  return message;
}

}  // namespace heapcensus
