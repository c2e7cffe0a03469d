#pragma once

#include <jni.h>

#include <cstdint>

#include "base/mapped_memory.h"

namespace heapcensus {

/// Ways to learn an object's address inside a FollowReferences callback, from the pointer to its tag.
/// JVMTI promises nothing of the kind, so users must check what they get.
struct AddressSource {
  /// 0 if the callback's data is not laid out as expected.
  std::uintptr_t (*of_object)(const jlong* tag, jlong size);
  std::uintptr_t (*of_referrer)(const jlong* referrer_tag);
};

/// Stands in for the JVM's tag map, which is far slower, while objects do not move.
class AddressTable {
 public:
  /// The tag of the object at `address`: 0 until it is assigned. Valid until the next call.
  jlong& TagAt(std::uintptr_t address) {
    if (count_ >= entries_.size() / 4 * 3) Grow();
    Entry& entry = Find(address);
    count_ += entry.address == 0 ? 1 : 0;
    entry.address = address;
    return entry.tag;
  }

 private:
  struct Entry {
    std::uintptr_t address;
    jlong tag;
  };

  Entry& Find(std::uintptr_t address) {
    // Neighbours in the heap are visited together, so they stay neighbours in the table.
    const std::uintptr_t start = ((address >> 8) * 0x9e3779b97f4a7c15 >> 28) + (address >> 5 & 7);
    for (std::size_t at = start;; ++at) {
      Entry& entry = entries_[at & (entries_.size() - 1)];
      if (entry.address == address || entry.address == 0) return entry;
    }
  }

  void Grow() {
    MappedVector<Entry> old(std::max<std::size_t>(entries_.size() * 2, 4096));
    std::swap(old, entries_);
    for (const Entry& entry : old) {
      if (entry.address != 0) Find(entry.address) = entry;
    }
  }

  MappedVector<Entry> entries_;
  std::size_t count_ = 0;
};

}  // namespace heapcensus
