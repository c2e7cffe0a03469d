#pragma once

#include <mutex>
#include <vector>

#include "driver/driver.h"

namespace heapcensus {

/// A JNI reference. This layer only passes it on.
using ObjectHandle = void*;

/// A query, and what only a live JVM can make sense of.
struct Inquiry {
  Query query;
  Trigger trigger = Trigger::kApi;
  std::vector<ObjectHandle> subjects = {};  ///< Global or weak references.
  /// The report gets a thread dump too, and is still made if that or the census fails.
  bool adds_threads = false;
  ObjectHandle failing_thread = nullptr;  ///< Marked in that dump.
};

/// What answers inquiries. The agent knows the JVM's heap through this alone, so its tests need no JVM.
class Inquirer {
 public:
  virtual ~Inquirer() = default;

  /// On a thread that is attached to the JVM. Takes the turn. `cancellation` must lie below `stopping`.
  /// Throws a Failure.
  virtual Answer Inquire(const Inquiry& inquiry, const Cancellation& cancellation) = 0;

  /// A report with its header and nothing else. Any thread may ask.
  virtual Report BareReport(Command command, Trigger trigger) const = 0;

  /// One inquiry runs at a time. A caller holds this for longer if its reports must keep their order.
  std::recursive_timed_mutex& turn() { return turn_; }

  /// Cancels the running inquiry and refuses later ones.
  Cancellation& stopping() { return stopping_; }

 private:
  std::recursive_timed_mutex turn_;
  Cancellation stopping_;
};

}  // namespace heapcensus
