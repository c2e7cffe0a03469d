#pragma once

#include <cstddef>
#include <vector>

#include "analysis/passes.h"
#include "heapcensus/occasion.h"

namespace heapcensus {

/// The `top` threads that retain most, with what each frame and each ThreadLocal of theirs does.
std::vector<ThreadRow> FindThreadSizes(Passes& passes, std::size_t top);

}  // namespace heapcensus
