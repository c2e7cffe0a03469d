#pragma once

#include <memory>
#include <vector>

#include "base/clock.h"
#include "heapcensus/occasion.h"

namespace heapcensus {

/// Innermost first. Equal frames are one object, and so are equal stacks.
using SharedStack = std::vector<std::shared_ptr<const StackFrame>>;

struct AllocationSample {
  void* handle = nullptr;  ///< A weak JNI reference to the object.
  std::shared_ptr<const SharedStack> stack;
  double bytes = 0;  ///< How much of what was allocated it stands for.
  Clock::time_point time;
};

/// The samples as they were at one time. Their handles stay valid for as long as this lasts.
struct Tracking {
  TrackingState state;
  Clock::time_point time;
  std::vector<AllocationSample> samples;
  std::shared_ptr<const void> loan;
};

inline std::vector<void*> WithTracked(std::vector<void*> handles, const Tracking* tracking) {
  if (tracking == nullptr) return handles;
  for (const AllocationSample& sample : tracking->samples) handles.push_back(sample.handle);
  return handles;
}

}  // namespace heapcensus
