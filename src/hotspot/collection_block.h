#pragma once

#include <jni.h>

namespace heapcensus::hotspot {

/// Keeps collections from starting while it lives, up to JDK 21: threads that need one wait, and leave the
/// heap's lock free. HotSpot does that for as long as any thread is in a JNI critical section. Later JDKs
/// either collect anyway, or wait with the lock held, so there this does nothing. Only for a JVM that is
/// about to end.
class CollectionBlock {
 public:
  /// `array` is any primitive array, or null.
  CollectionBlock(JNIEnv& jni, int jdk, jarray array) : jni_(jni), array_(array) {
    constexpr int kLastJdkThatWaitsWithoutTheLock = 21;
    if (array != nullptr && jdk <= kLastJdkThatWaitsWithoutTheLock)
      elements_ = jni.GetPrimitiveArrayCritical(array, nullptr);
  }

  CollectionBlock(CollectionBlock&&) = delete;

  ~CollectionBlock() {
    if (elements_ != nullptr) jni_.ReleasePrimitiveArrayCritical(array_, elements_, JNI_ABORT);
  }

 private:
  JNIEnv& jni_;
  jarray array_;
  void* elements_ = nullptr;
};

}  // namespace heapcensus::hotspot
