#pragma once

#include <vector>

#include "analysis/passes.h"
#include "findings/host.h"
#include "findings/query.h"

namespace heapcensus {

/// Answers a query about a heap, and publishes the findings after each step. The last that it publishes miss
/// nothing, unless it throws. A step that does not fit in memory is passed over, and its failure is thrown at
/// the end. `subjects` are the nodes of the query's subjects; kNoNode for one that is gone.
void Analyse(const HeapSource& heap, const Query& query, Host& host, std::vector<Node> subjects = {});

}  // namespace heapcensus
