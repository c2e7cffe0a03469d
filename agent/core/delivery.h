#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "agent/core/history.h"

namespace heapcensus::agent {

/// Writes reports where their requests say, one at a time. It makes no call into the JVM, so it works while
/// that is stopped.
class Delivery {
 public:
  /// Returns the place. If writing fails, the report goes to standard error and this throws.
  std::string Deliver(const Report& report, const Request& request);

  /// The same for reports from the cache; it throws after the last of them.
  void Deliver(const std::vector<History::Entry>& entries);

  /// With its fields filled in. An empty time is now.
  std::string PathFor(const std::string& time, const std::string& pattern);

 private:
  std::recursive_mutex writing_;
  std::uint64_t numbered_reports_ = 0;
};

/// Whether the request's file could be written now. Leaves no file behind.
Status CheckDestination(const Request& request);

/// With its `%p`, `%t` and `%n` filled in.
std::string PathNow(std::string_view pattern);

}  // namespace heapcensus::agent
