#pragma once

#include <jni.h>

namespace heapcensus::hotspot {

/// Has generational ZGC map its heap privately, so that a fork freezes it. That collector maps each page
/// once, and maps again only what is free, so it needs no sharing. For Agent_OnLoad, before the JVM has a
/// heap.
///
/// This is the only call of the live JVM that heapcensus redirects. Throws a Failure, having changed nothing,
/// wherever that is not known to be safe.
void MakeHeapPrivate(JavaVM& vm);

}  // namespace heapcensus::hotspot
