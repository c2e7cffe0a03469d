#pragma once

#include "base/failure.h"

namespace heapcensus::cli {

// The command's exit codes beyond the agent's own. They travel in a Failure, as a StatusCode can hold any
// int.
inline constexpr auto kUnreachable = static_cast<StatusCode>(7);
inline constexpr auto kInterrupted = static_cast<StatusCode>(130);

}  // namespace heapcensus::cli
