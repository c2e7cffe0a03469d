#pragma once

#include <chrono>

namespace heapcensus {

using Clock = std::chrono::steady_clock;
using Millis = std::chrono::duration<double, std::milli>;

inline Millis Since(Clock::time_point start) { return Clock::now() - start; }

}  // namespace heapcensus
