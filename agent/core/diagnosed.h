#pragma once

#include "base/failure.h"
#include "output/diagnostics.h"

namespace heapcensus::agent {

/// Runs what the JVM or a thread of ours was called for, tells of any failure, and returns its code.
template <class Work>
int Diagnosed(Work&& work) noexcept {
  const Status status = Guarded(work);
  if (!status.ok()) Diagnose(status.message());
  return static_cast<int>(status.code());
}

}  // namespace heapcensus::agent
