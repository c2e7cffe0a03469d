#pragma once

#include <optional>
#include <string>
#include <utility>

namespace heapcensus {

/// The numbers are fixed: a failed attach returns them.
enum class StatusCode {
  kOk = 0,
  kBadRequest = 1,    ///< An unknown word, a malformed value, or options that contradict each other.
  kUnknownClass = 2,  ///< `class=` matches no loaded class.
  kIoError = 3,       ///< The report could not be written.
  kOverBudget = 4,    ///< Not even the cheapest report fits the budgets.
  kUnavailable = 5,   ///< This JVM cannot do what was asked, or is shutting down.
  kInternal = 6,      ///< A fault in heapcensus.
};

/// Success, or a failure whose message names the cause and the remedy.
class [[nodiscard]] Status {
 public:
  Status() = default;
  Status(StatusCode code, std::string message) : code_(code), message_(std::move(message)) {}

  static Status Ok() { return {}; }
  static Status IoError(std::string message) { return {StatusCode::kIoError, std::move(message)}; }

  bool ok() const { return code_ == StatusCode::kOk; }
  StatusCode code() const { return code_; }
  const std::string& message() const { return message_; }

 private:
  StatusCode code_ = StatusCode::kOk;
  std::string message_;
};

/// A value, or the failure that took its place. Dereference it only if `ok()`.
template <class T>
class [[nodiscard]] Result {
 public:
  Result(T value) : value_(std::move(value)) {}
  Result(Status failure) : status_(std::move(failure)) {}

  bool ok() const { return value_.has_value(); }
  const Status& status() const { return status_; }
  T& operator*() { return value_.value(); }
  const T& operator*() const { return value_.value(); }
  T* operator->() { return &value_.value(); }
  const T* operator->() const { return &value_.value(); }

 private:
  std::optional<T> value_;
  Status status_;
};

}  // namespace heapcensus
