#pragma once

#include <string>

#include "test/support/cgroup.h"
#include "test/support/java_process.h"

namespace heapcensus::test {

/// A leaking JVM with the usual Kubernetes settings, and one way to ask it for suspects.
struct FullPod {
  enum class Asking { kOutOfMemory, kThreshold, kAttach };

  unsigned mib;
  unsigned heap_percent;
  std::string collector;
  std::string shape;  ///< As java-fixtures/Hoard.java has them.
  Asking asking;

  std::string Name() const;

  /// The report; null if the JVM ended without one. Throws if the kernel had to kill, unless the JVM alone
  /// was too large.
  Json Run(const Cgroup& memory) const;
};

inline std::ostream& operator<<(std::ostream& out, const FullPod& pod) { return out << pod.Name(); }

}  // namespace heapcensus::test
