#pragma once

#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <cmath>

#include "base/clock.h"
#include "base/descriptor.h"
#include "base/failure.h"

namespace heapcensus {

/// Wakes one thread. Rings that come while it is busy merge into one.
class Doorbell {
 public:
  Doorbell() : descriptor_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
    if (!descriptor_.valid()) {
      throw Failure(StatusCode::kUnavailable, "no eventfd could be made ({}); raise the limit on open files",
                    ErrnoText(errno));
    }
  }

  /// Safe in a signal handler, and inside a collection. It fails only when it has been rung already.
  void Ring() const { eventfd_write(descriptor_.get(), 1); }

  /// May return early.
  void Wait(Millis longest) const {
    pollfd rung{descriptor_.get(), POLLIN, 0};
    poll(&rung, 1, static_cast<int>(std::ceil(std::clamp(longest.count(), 0.0, 3.6e6))));
    eventfd_t rings = 0;
    eventfd_read(descriptor_.get(), &rings);
  }

  int descriptor() const { return descriptor_.get(); }

 private:
  Descriptor descriptor_;
};

}  // namespace heapcensus
