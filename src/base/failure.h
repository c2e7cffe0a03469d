#pragma once

#include <fmt/format.h>

#include <exception>
#include <new>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

#include "heapcensus/status.h"

namespace heapcensus {

/// How failures travel inside the library. `Guarded` turns them into a Status at each border.
class Failure : public std::runtime_error {
 public:
  template <class... Args>
  Failure(StatusCode code, fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)), code_(code) {}

  StatusCode code() const { return code_; }

 private:
  StatusCode code_;
};

/// For a failure's code from another process, which may be a later release.
inline StatusCode StatusCodeOf(std::uint64_t number) {
  const bool known = number > 0 && number < static_cast<std::uint64_t>(StatusCode::kInternal);
  return known ? static_cast<StatusCode>(number) : StatusCode::kInternal;
}

inline std::string ErrnoText(int error) { return std::generic_category().message(error); }

/// Runs `work`, and lets no exception out.
template <class Work>
Status Guarded(Work&& work) noexcept {
  try {
    try {
      work();
      return Status::Ok();
    } catch (const Failure& failure) {
      return {failure.code(), failure.what()};
    } catch (const std::bad_alloc&) {
      return {StatusCode::kOverBudget, "native memory ran out; raise the process's memory limit"};
    } catch (const std::exception& error) {
      return {StatusCode::kInternal, std::string("unexpected fault (please report it): ") + error.what()};
    }
  } catch (...) {
    return {StatusCode::kInternal, "unknown fault"};  // Short enough to need no allocation.
  }
}

/// `Guarded` for work that yields a value.
template <class Work>
auto GuardedResult(Work&& work) noexcept -> Result<decltype(work())> {
  std::optional<decltype(work())> value;
  Status status = Guarded([&] { value = work(); });
  if (!value) return status;
  return std::move(*value);
}

inline void ThrowIfFailed(const Status& status) {
  if (!status.ok()) throw Failure(status.code(), "{}", status.message());
}

}  // namespace heapcensus
