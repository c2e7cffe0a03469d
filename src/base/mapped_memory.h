#pragma once

#include <algorithm>
#include <cstddef>
#include <type_traits>
#include <utility>

namespace heapcensus {

std::size_t PageBytes();

/// Has malloc give its free pages back to the system, where it can.
void ReturnFreedMemory();

/// Whether nearly all of a table will be written. A dense one gets huge pages, which spare it most page
/// faults and TLB misses; in a sparse one, they would make a single bit cost 2 MiB.
enum class Pages { kSparse, kDense };

/// Zeroed memory straight from the kernel. A page costs nothing until it is written, growing copies
/// nothing, and all of it goes back to the system afterwards, which malloc does not promise.
class MappedMemory {
 public:
  MappedMemory() = default;
  MappedMemory(std::size_t bytes, Pages pages) { Grow(bytes, pages); }
  MappedMemory(MappedMemory&& other) noexcept { *this = std::move(other); }
  MappedMemory& operator=(MappedMemory&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~MappedMemory();

  /// May move the data. Throws std::bad_alloc.
  void Grow(std::size_t bytes, Pages pages);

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
  // NOLINTBEGIN(bugprone-sizeof-expression): T may be a pointer.
  /// The elements start as zero bytes.
  explicit MappedVector(std::size_t size, Pages pages = Pages::kSparse)
      : memory_(size * sizeof(T), pages), size_(size) {}
  // NOLINTEND(bugprone-sizeof-expression)
  MappedVector(MappedVector&& other) noexcept { *this = std::move(other); }
  MappedVector& operator=(MappedVector&& other) noexcept {
    memory_ = std::move(other.memory_);
    std::swap(size_, other.size_);
    return *this;
  }

  void push_back(T value) {
    if ((size_ + 1) * sizeof(T) > memory_.bytes()) [[unlikely]] {
      memory_.Grow(std::max<std::size_t>(memory_.bytes() * 2, 1 << 16), Pages::kDense);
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
