#pragma once

#include <jni.h>

#include "hotspot/memory.h"

// HotSpot hands a heap callback a pointer to a tag inside a structure on its own stack, which also holds
// the object's address and size. Nothing promises that, so every user checks the addresses that it gets.
namespace heapcensus::hotspot {

/// 0 if the word before the tag is not the object's size.
inline Address AddressOfObject(const jlong* tag, jlong size) {
  const auto at = reinterpret_cast<Address>(tag);
  return Load<jlong>(at - sizeof(jlong)) == size ? Load(at - 2 * sizeof(jlong)) : 0;
}

inline Address AddressOfReferrer(const jlong* referrer_tag) {
  return Load(reinterpret_cast<Address>(referrer_tag) - sizeof(jlong));
}

}  // namespace heapcensus::hotspot
