#pragma once

#include <cstdint>

#include "census/frame_search.h"
#include "driver/inquirer.h"
#include "jvmti/address_source.h"

namespace heapcensus {

/// The steps that the jvmti engine offers for one inquiry. None walks unless its estimate fits the budget.
class WalkSteps {
 public:
  WalkSteps(Jvm jvm, const Abilities& abilities, FrameSearch& search, Trigger trigger, Budget& budget);

  /// Few heaps have more objects than this, so estimates from it err on the safe side.
  std::uint64_t MostLikelyObjects() const;

  /// Throws a Failure unless a graph of that many objects fits, and leaves `spare` of the pause.
  void RequireRoomForGraph(const Request& request, std::uint64_t objects, Millis spare);

  Attempt Full(const Inquiry& inquiry, Millis spare);

  /// Counts and bytes by class.
  Attempt Shallow(const Query& query);

  Millis ShallowPause(std::uint64_t objects) const;

  /// Throws a Failure if a walk could fill the heap.
  void RequireHeap();

 private:
  const AddressSource* AddressesFor(const Request& request) const;

  Jvm jvm_;
  const Abilities& abilities_;
  FrameSearch& search_;
  Trigger trigger_;
  Budget& budget_;
};

}  // namespace heapcensus
