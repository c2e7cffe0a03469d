#pragma once

#include <algorithm>
#include <cstddef>
#include <type_traits>
#include <utility>

namespace heapcensus {

std::size_t PageBytes();

/// Zeroed memory straight from the kernel. A page costs nothing until it is written, growing copies
/// nothing, and all of it goes back to the system afterwards, which malloc does not promise.
class MappedMemory {
 public:
  MappedMemory() = default;
  explicit MappedMemory(std::size_t bytes) { Grow(bytes); }
  MappedMemory(MappedMemory&& other) noexcept { *this = std::move(other); }
  MappedMemory& operator=(MappedMemory&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~MappedMemory();

  /// May move the data. Throws std::bad_alloc.
  void Grow(std::size_t bytes);

  void* data() const { return data_; }
  std::size_t bytes() const { return bytes_; }

 private:
  void* data_ = nullptr;
  std::size_t bytes_ = 0;
};

/// A vector in MappedMemory, for tables that grow with the heap.
template <class T>
class MappedVector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  MappedVector() = default;
  /// The elements start as zero bytes.
  explicit MappedVector(std::size_t size) : memory_(size * sizeof(T)), size_(size) {}
  MappedVector(MappedVector&& other) noexcept { *this = std::move(other); }
  MappedVector& operator=(MappedVector&& other) noexcept {
    memory_ = std::move(other.memory_);
    std::swap(size_, other.size_);
    return *this;
  }

  void push_back(T value) {
    if ((size_ + 1) * sizeof(T) > memory_.bytes()) [[unlikely]] {
      memory_.Grow(std::max<std::size_t>(memory_.bytes() * 2, 1 << 16));
    }
    begin()[size_++] = value;
  }
  T pop_back() { return begin()[--size_]; }
  void truncate(std::size_t size) { size_ = size; }

  bool empty() const { return size_ == 0; }
  std::size_t size() const { return size_; }
  T* begin() { return static_cast<T*>(memory_.data()); }
  T* end() { return begin() + size_; }
  const T* begin() const { return static_cast<const T*>(memory_.data()); }
  const T* end() const { return begin() + size_; }
  T& operator[](std::size_t index) { return begin()[index]; }
  const T& operator[](std::size_t index) const { return begin()[index]; }

 private:
  MappedMemory memory_;
  std::size_t size_ = 0;
};

}  // namespace heapcensus
