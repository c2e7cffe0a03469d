#pragma once

#include <functional>

#include "engines/snapshot/fork.h"

namespace heapcensus::snapshot {

/// RootWalker::Walk, at a moment that suits a fork. While ZGC is moving objects, this ends the pause at once
/// and tries again a little later. Throws a Failure if no such moment comes.
void WalkWhenSettled(const ForkTools& tools, OptimisedAway objects, Budget& budget,
                     const std::function<jint(const Sighting&)>& see);

}  // namespace heapcensus::snapshot
