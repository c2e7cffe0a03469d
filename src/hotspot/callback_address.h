#pragma once

#include <jni.h>

#include "hotspot/memory.h"

// HotSpot hands a heap callback a pointer to a tag inside a structure on its own stack, which also holds
// the object's address and size. Nothing promises that, so every user checks the addresses that it gets.
namespace heapcensus::hotspot {

/// 0 if the word before the tag is not the object's size.
inline Address AddressOfObject(const jlong* tag, jlong size) {
  const auto at = reinterpret_cast<Address>(tag);
  if (Load<jlong>(at - sizeof(jlong)) != size) return 0;
  // From JDK 28 the address lies in a record further up the same stack.
  constexpr Address kNearBytes = 4096;
  const Address word = Load(at - 2 * sizeof(jlong));
  return word - (at - kNearBytes) < 2 * kNearBytes ? Load(word) : word;
}

inline Address AddressOfReferrer(const jlong* referrer_tag) {
  return Load(reinterpret_cast<Address>(referrer_tag) - sizeof(jlong));
}

}  // namespace heapcensus::hotspot
