#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "jvmti/handles.h"

namespace heapcensus {

inline constexpr jint kStaticModifier = 0x8;

struct Field {
  jfieldID id = nullptr;
  std::string name;
  bool is_instance_reference = false;
};

/// The fields that `type` itself declares. Empty for arrays and for classes that are not prepared yet.
/// Unlike GetFieldID, this never throws in Java, so it allocates nothing in the heap.
std::vector<Field> DeclaredFields(jvmtiEnv& env, jclass type);

/// The index that FollowReferences gives the first field of the topmost superclass of `type`: it numbers
/// the fields of all interfaces first.
std::uint32_t FirstFieldIndex(JNIEnv& jni, jvmtiEnv& env, jclass type);

/// The names of the fields of `type`, at the indexes that FollowReferences gives them.
std::vector<std::string> FieldNamesByIndex(JNIEnv& jni, jvmtiEnv& env, jclass type);

/// The names of `type` and of each of its superclasses.
std::vector<std::string> Lineage(JNIEnv& jni, jvmtiEnv& env, jclass type);

}  // namespace heapcensus
