#pragma once

#include <chrono>

namespace heapcensus {

/// Cancels the running census and refuses later ones. Waits up to `patience` for the running one to end
/// its helper process.
void StopCensuses(std::chrono::milliseconds patience);

}  // namespace heapcensus
