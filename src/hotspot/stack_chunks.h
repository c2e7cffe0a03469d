#pragma once

#include <functional>

#include "hotspot/heap_reader.h"

namespace heapcensus::hotspot {

/// Reads the frames of virtual threads where that needs no help from the JVM: the first collection that
/// moves a stack chunk leaves a bitmap of its references.
class StackChunks {
 public:
  explicit StackChunks(const HeapReader& heap) : heap_(heap) {}

  /// Reports what the thread's chunks with a bitmap hold. False if it has frames in other chunks too.
  bool ForEachLocal(Node thread, const std::function<void(Address)>& on_local);

 private:
  /// Finds `offset` at the first use.
  Address Field(Address object, std::uint32_t& offset, std::string_view declarer,
                std::string_view name) const;
  Address Follow(Address slot) const;

  const HeapReader& heap_;
  std::uint32_t continuation_ = 0;
  std::uint32_t tail_ = 0;
  std::uint32_t parent_ = 0;
  std::uint32_t stack_pointer_ = 0;
  std::uint32_t flags_ = 0;
};

}  // namespace heapcensus::hotspot
