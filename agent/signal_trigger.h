#pragma once

#include <jni.h>

#include "agent/armory.h"

namespace heapcensus::agent {

/// Replaces the request of that signal; Signal::kNone disarms both. Signals that arrive while a report is
/// being made merge into one more. May be called before the JVM has started.
void ArmSignal(JavaVM& vm, Signal signal, const std::shared_ptr<Arming>& arming);

}  // namespace heapcensus::agent
