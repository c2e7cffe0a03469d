#pragma once

#include "driver/driver.h"

namespace heapcensus {

/// The ways to get at a live JVM's heap, in the order in which they are tried. docs/engines.md has a diagram.
enum class Method {
  kSnapshot,
  kStoppedSnapshot,
  kWalk,
  // These give a shallow histogram.
  kScan,
  kGuidedScan,  ///< A scan that marks first, to find its way past the remains of unloaded classes.
  kMarking,     ///< For a heap that cannot be scanned.
  kStoppedMarking,
  kShallowWalk,
};

/// The methods of one JVM.
class Engines {
 public:
  virtual ~Engines() = default;

  virtual bool Offers(Method method, const Task& task) = 0;
  /// Does no work unless the method's estimate fits the budget. `so_far` has the findings of earlier
  /// attempts, if any. A failure may be thrown or returned.
  virtual Attempt Try(Method method, const Task& task, const std::optional<Findings>& so_far) = 0;
};

/// Puts the best report that the JVM and the budget allow into `answer`. Throws a Failure if there is none.
void RunAttempts(const Task& task, Engines& engines, Budget& budget, Answer& answer);

}  // namespace heapcensus
