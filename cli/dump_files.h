#pragma once

#include <string>

#include "cli/arguments.h"
#include "driver/driver.h"

namespace heapcensus::cli {

/// Whether an operand is meant as a heap dump: it starts like one, or is named like one.
bool NamesDump(const std::string& operand);

/// Throws a Failure. On a terminal, it shows its progress.
Answer AskDump(const std::string& path, Query query);

}  // namespace heapcensus::cli
