#pragma once

#include <string>

namespace heapcensus::cli {

// Both come from the one table of commands and options.

std::string UsageText();
/// In roff.
std::string ManualPage();

}  // namespace heapcensus::cli
