#pragma once

#include <atomic>

namespace heapcensus {

/// The one way in which work is called off. Cancelling one of these also cancels those below it.
class Cancellation {
 public:
  /// `parent` must outlive this.
  explicit Cancellation(const Cancellation* parent = nullptr) : parent_(parent) {}

  /// Any thread may call this. `reason` is a literal, which the cancelled work gives as its error.
  void Cancel(const char* reason) { reason_ = reason; }

  /// Null while the work may go on.
  const char* reason() const {
    const char* own = reason_;
    return own != nullptr || parent_ == nullptr ? own : parent_->reason();
  }
  bool cancelled() const { return reason() != nullptr; }

 private:
  const Cancellation* parent_;
  std::atomic<const char*> reason_ = nullptr;
};

}  // namespace heapcensus
