#pragma once

#include <unistd.h>

#include <utility>

namespace heapcensus {

/// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() { Close(); }

  bool valid() const { return number_ >= 0; }
  int get() const { return number_; }

  /// False, with `errno` set, if the kernel reports a delayed write error.
  bool Close() { return !valid() || close(std::exchange(number_, -1)) == 0; }

 private:
  int number_ = -1;
};

}  // namespace heapcensus
