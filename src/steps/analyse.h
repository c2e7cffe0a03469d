#pragma once

#include "analysis/live_heap.h"
#include "steps/findings.h"
#include "steps/task.h"

namespace heapcensus {

/// Answers a task about a heap, and publishes the findings after each step. The last that it publishes miss
/// nothing, unless it throws. A step that does not fit in memory is passed over, and its failure is thrown at
/// the end. `subjects` are the nodes of the task's subjects; kNoNode for one that is gone.
void Analyse(LiveHeap& live, const Task& task, Host& host, std::vector<Node> subjects = {});

}  // namespace heapcensus
