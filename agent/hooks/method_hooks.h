#pragma once

#include <memory>

#include "agent/hooks/hook_table.h"
#include "agent/requests/firing.h"
#include "jvmti/frame_locals.h"

namespace heapcensus::agent {

/// A hook is a breakpoint at a method's start, and one at each of its returns. Events on entry and exit would
/// have the whole JVM interpreted; a breakpoint keeps only its own method from being compiled. The exit
/// event, which alone gives the returned object and tells of an exception, is on for one thread and for a
/// moment.
class MethodHooks {
 public:
  MethodHooks(JavaVM& vm, AgentContext& context) : vm_(vm), context_(context) {}

  /// In Agent_OnLoad, the only time at which the JVM grants the capabilities. Where a debugger needs them,
  /// this says so and arms nothing.
  void Prepare(const std::shared_ptr<ArmedRequest>& armed);

  /// Once the JVM has started, and the worker runs.
  void Start();

  void ReportUnmatched() const;

 private:
  jvmtiEnv& NewHookEnv();
  void OnBreakpoint(JNIEnv& jni, jthread thread, jmethodID method, jlocation location);
  void OnException(jthread thread, jmethodID catcher);
  void OnMethodExit(JNIEnv& jni, jthread thread, jmethodID method, bool threw, jvalue value);
  void Entered(JNIEnv& jni, jthread thread, jmethodID method, const HookedMethod& hooked);
  bool ForgetCallsIfStopped(jthread thread);
  std::shared_ptr<const Baseline> ReportCall(JNIEnv& jni, jthread thread, Hook& hook, Occasion occasion,
                                             const std::shared_ptr<FrameLocals>& locals);

  JavaVM& vm_;
  AgentContext& context_;
  jvmtiEnv* env_ = nullptr;
  HookTable table_;
};

}  // namespace heapcensus::agent
