#pragma once

#include <functional>
#include <optional>
#include <string>

#include "driver/task_runner.h"

namespace heapcensus::agent {

/// Repeats some work, twice as often in each round, and counts the heap in between. Returns what kept
/// growing, as a text, or nothing once the heap has levelled off.
std::optional<std::string> FindSteadyGrowth(TaskRunner& runner, const std::function<void()>& work);

}  // namespace heapcensus::agent
