#pragma once

#include <jvmti.h>

#include "graph/heap_graph.h"

namespace heapcensus {

inline bool IsStackReference(jvmtiHeapReferenceKind kind) {
  return kind == JVMTI_HEAP_REFERENCE_STACK_LOCAL || kind == JVMTI_HEAP_REFERENCE_JNI_LOCAL;
}

/// Of a stack reference; null where the thread runs no Java method.
inline jmethodID MethodOf(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo* info) {
  if (kind == JVMTI_HEAP_REFERENCE_STACK_LOCAL) return info->stack_local.method;
  return kind == JVMTI_HEAP_REFERENCE_JNI_LOCAL ? info->jni_local.method : nullptr;
}

inline RootKind RootKindOf(jvmtiHeapReferenceKind kind) {
  switch (kind) {
    case JVMTI_HEAP_REFERENCE_THREAD:
      return RootKind::kThread;
    case JVMTI_HEAP_REFERENCE_JNI_GLOBAL:
      return RootKind::kJniGlobal;
    case JVMTI_HEAP_REFERENCE_SYSTEM_CLASS:
      return RootKind::kBootLoader;
    case JVMTI_HEAP_REFERENCE_MONITOR:
      return RootKind::kMonitor;
    default:
      return RootKind::kJvm;
  }
}

}  // namespace heapcensus
