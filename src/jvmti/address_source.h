#pragma once

#include <jni.h>

#include <cstdint>

namespace heapcensus {

/// Ways to learn an object's address inside a FollowReferences callback, from the pointer to its tag.
/// JVMTI promises nothing of the kind, so users must check what they get.
struct AddressSource {
  /// 0 if the callback's data is not laid out as expected.
  std::uintptr_t (*of_object)(const jlong* tag, jlong size);
  std::uintptr_t (*of_referrer)(const jlong* referrer_tag);
};

}  // namespace heapcensus
