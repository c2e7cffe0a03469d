#pragma once

#include <functional>

#include "hotspot/frames.h"
#include "hotspot/heap_reader.h"

namespace heapcensus::hotspot {

/// An object in which a virtual thread has left some of its frames.
struct StackChunk {
  Range stack;
  Range frames;
  Address pc;
  /// The first collection that moves a chunk leaves a bitmap of its references behind the stack.
  bool has_bitmap;

  /// What one of its frames' slots refers to, or 0.
  Address Read(FrameSlot slot, const References& references) const;
  /// For a chunk with a bitmap.
  void ForEachReference(const References& references, const std::function<void(FrameSlot)>& visit) const;
};

/// Finds the chunks of virtual threads. For the helper only.
class StackChunks {
 public:
  explicit StackChunks(const HeapReader& heap) : heap_(heap) {}

  /// Those that have frames, innermost first.
  std::vector<StackChunk> Of(Node thread);

 private:
  /// The offsets of the fields that are read.
  struct Fields {
    Address parent, sp, pc, flags, bottom, argsize;
  };

  Address Follow(Address slot) const;
  /// 0 if the object has no such field.
  Address OffsetOf(Address object, std::string_view field) const;

  const HeapReader& heap_;
  Address continuation_ = 0;
  Address tail_ = 0;
  std::optional<Fields> fields_;
};

}  // namespace heapcensus::hotspot
