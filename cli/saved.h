#pragma once

#include "cli/arguments.h"

namespace heapcensus::cli {

// The commands on saved reports. They throw a Failure.

void Render(const Arguments& arguments);
void Diff(Arguments arguments);

}  // namespace heapcensus::cli
