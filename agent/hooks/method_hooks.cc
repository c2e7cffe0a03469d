#include "agent/hooks/method_hooks.h"

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "agent/core/diagnosed.h"
#include "agent/jvm/events.h"
#include "agent/jvm/threads.h"
#include "hotspot/jvm_options.h"
#include "jvmti/methods.h"

namespace heapcensus::agent {
namespace {

/// A call whose return is to be reported.
struct OpenCall {
  jmethodID method;
  jint depth;
  std::shared_ptr<const Baseline> at_entry;
};

/// In JVMTI's storage, not a thread_local, since a virtual thread moves between carriers. Null while empty.
using OpenCalls = std::vector<OpenCall>;

/// From one instruction to the next, so no thread moves meanwhile.
thread_local jmethodID jumping_to_start = nullptr;

OpenCalls* CallsOfThread(jvmtiEnv& env) {
  void* calls = nullptr;
  Check(env.GetThreadLocalStorage(nullptr, &calls), "GetThreadLocalStorage");
  return static_cast<OpenCalls*>(calls);
}

void ForgetCalls(jvmtiEnv& env, jthread thread) {
  for (const jvmtiEvent event :
       {JVMTI_EVENT_METHOD_EXIT, JVMTI_EVENT_EXCEPTION, JVMTI_EVENT_EXCEPTION_CATCH}) {
    SetEvent(env, event, false, thread);
  }
  const OpenCalls* calls = CallsOfThread(env);
  Check(env.SetThreadLocalStorage(nullptr, nullptr), "SetThreadLocalStorage");
  delete calls;
}

jint Depth(jvmtiEnv& env) {
  jint depth = 0;
  Check(env.GetFrameCount(nullptr, &depth), "GetFrameCount");
  return depth;
}

bool IsInnermostCall(jvmtiEnv& env, const OpenCalls* calls, jmethodID method) {
  return calls != nullptr && !calls->empty() && calls->back().method == method &&
         calls->back().depth == Depth(env);
}

/// A debugger that comes later among the options would fail to start, and take the JVM with it.
bool HasDebugger(JavaVM& vm) {
  return std::ranges::any_of(hotspot::JvmOptions(vm), [](const std::string& option) {
    const std::string agent = option.substr(0, option.find('='));
    return agent == "-agentlib:jdwp" || agent.starts_with("-Xrunjdwp") || agent.ends_with("/libjdwp.so");
  });
}

}  // namespace

void MethodHooks::Prepare(const std::shared_ptr<ArmedRequest>& armed) {
  const Status status = Guarded([&] {
    if (env_ == nullptr) env_ = &NewHookEnv();
  });
  if (!status.ok()) {
    return Diagnose(
        "method hooks are off: " + status.message() +
        ", and the JVM lets only one agent set breakpoints; start without it to use enter and return");
  }
  table_.Add(armed);
  context_.triggers.Arm(Slot::kHooks, armed, [this] {
    SetEvent(*env_, JVMTI_EVENT_CLASS_PREPARE, false);
    SetEvent(*env_, JVMTI_EVENT_BREAKPOINT, false);
    table_.ClearBreakpoints(*env_);
  });
}

jvmtiEnv& MethodHooks::NewHookEnv() {
  if (HasDebugger(vm_)) throw Failure(StatusCode::kUnavailable, "this JVM has a debugger (jdwp)");
  jvmtiEventCallbacks callbacks{};
  callbacks.ClassPrepare = [](jvmtiEnv* env, JNIEnv* /*jni*/, jthread /*thread*/, jclass type) {
    Diagnosed([&] { OwnerOf<MethodHooks>(env).table_.Examine(*env, type); });
  };
  callbacks.Breakpoint = [](jvmtiEnv* env, JNIEnv* jni, jthread thread, jmethodID method,
                            jlocation location) {
    Diagnosed([&] { OwnerOf<MethodHooks>(env).OnBreakpoint(*jni, thread, method, location); });
  };
  callbacks.Exception = [](jvmtiEnv* env, JNIEnv* /*jni*/, jthread thread, jmethodID /*method*/,
                           jlocation /*location*/, jobject /*exception*/, jmethodID catcher,
                           jlocation /*catch_location*/) {
    Diagnosed([&] { OwnerOf<MethodHooks>(env).OnException(thread, catcher); });
  };
  // Watching for exits keeps the thread in the interpreter. If the handler throws again, that is a new event.
  callbacks.ExceptionCatch = [](jvmtiEnv* env, JNIEnv* /*jni*/, jthread thread, jmethodID /*method*/,
                                jlocation /*location*/, jobject /*exception*/) {
    Diagnosed([&] { SetEvent(*env, JVMTI_EVENT_METHOD_EXIT, false, thread); });
  };
  callbacks.MethodExit = [](jvmtiEnv* env, JNIEnv* jni, jthread thread, jmethodID method, jboolean threw,
                            jvalue value) {
    Diagnosed(
        [&] { OwnerOf<MethodHooks>(env).OnMethodExit(*jni, thread, method, threw == JNI_TRUE, value); });
  };
  jvmtiCapabilities capabilities{};
  capabilities.can_generate_breakpoint_events = 1;
  capabilities.can_generate_exception_events = 1;
  capabilities.can_generate_method_exit_events = 1;
  capabilities.can_access_local_variables = 1;
  capabilities.can_get_bytecodes = 1;
  capabilities.can_get_source_file_name = 1;
  try {
    return NewEventEnv(vm_, this, callbacks, capabilities);
  } catch (const Failure&) {
    throw Failure(StatusCode::kUnavailable, "a debugger or another agent has taken the breakpoints");
  }
}

void MethodHooks::Start() {
  if (env_ == nullptr || !context_.worker.started()) return;
  SetEvent(*env_, JVMTI_EVENT_CLASS_PREPARE, true);
  ForEachLoadedClass(AttachedJvm(vm_).jni, *env_, [this](jclass type) { table_.Examine(*env_, type); });
  SetEvent(*env_, JVMTI_EVENT_BREAKPOINT, true);
}

void MethodHooks::ReportUnmatched() const {
  if (!context_.triggers.Get(Slot::kHooks)) return;
  for (const std::string& hook : table_.Unmatched()) {
    Diagnose(hook +
             " matched no method with code in any class that was loaded; check the names and source=, and "
             "name the class that implements the method");
  }
}

void MethodHooks::OnBreakpoint(JNIEnv& jni, jthread thread, jmethodID method, jlocation location) {
  if (IsOwnWork() || context_.routine.cancelled()) return;
  const HookedMethod* hooked = table_.Find(method);
  const bool looped = std::exchange(jumping_to_start, nullptr) == method;
  if (hooked == nullptr) return;
  if (location == 0 && !looped) Entered(jni, thread, method, *hooked);
  if (hooked->sites.jumps_to_start.contains(location)) jumping_to_start = method;
  if (hooked->sites.returns.contains(location) && IsInnermostCall(*env_, CallsOfThread(*env_), method)) {
    SetEvent(*env_, JVMTI_EVENT_METHOD_EXIT, true, thread);
  }
}

// With both hooks, a call gets both reports or neither.
void MethodHooks::Entered(JNIEnv& jni, jthread thread, jmethodID method, const HookedMethod& hooked) {
  jvmtiEnv& env = *env_;
  if (!table_.Claim(hooked.enter != nullptr ? *hooked.enter : *hooked.leave)) return;
  std::shared_ptr<const Baseline> at_entry;
  if (hooked.enter != nullptr) {
    Occasion occasion;
    occasion.call = Call{"", hooked.name, false, {}};
    at_entry = ReportCall(jni, thread, *hooked.enter, occasion,
                          std::make_shared<FrameLocals>(Jvm{vm_, jni}, env, method));
  }
  if (hooked.leave == nullptr) return;
  if (CallsOfThread(env) == nullptr) {
    auto calls = std::make_unique<OpenCalls>();
    Check(env.SetThreadLocalStorage(nullptr, calls.get()), "SetThreadLocalStorage");
    static_cast<void>(calls.release());
    SetEvent(env, JVMTI_EVENT_EXCEPTION, true, thread);
    SetEvent(env, JVMTI_EVENT_EXCEPTION_CATCH, true, thread);
  }
  CallsOfThread(env)->push_back({method, Depth(env), at_entry});
}

// Watches for exits unless the exception is sure to be caught within the call.
void MethodHooks::OnException(jthread thread, jmethodID catcher) {
  if (ForgetCallsIfStopped(thread)) return;
  const OpenCalls* calls = CallsOfThread(*env_);
  if (calls == nullptr || calls->empty()) return;
  std::vector<jvmtiFrameInfo> callers(static_cast<std::size_t>(calls->back().depth - 1));
  jint count = static_cast<jint>(callers.size());
  if (count > 0) Check(env_->GetStackTrace(thread, -count, count, callers.data(), &count), "GetStackTrace");
  const auto may_catch = [&](const jvmtiFrameInfo& frame) { return frame.method == catcher; };
  if (catcher == nullptr || std::ranges::any_of(callers, may_catch))
    SetEvent(*env_, JVMTI_EVENT_METHOD_EXIT, true, thread);
}

void MethodHooks::OnMethodExit(JNIEnv& jni, jthread thread, jmethodID method, bool threw, jvalue value) {
  if (IsOwnWork() || ForgetCallsIfStopped(thread)) return;
  OpenCalls* calls = CallsOfThread(*env_);
  if (!IsInnermostCall(*env_, calls, method)) return;
  Occasion occasion;
  occasion.since = calls->back().at_entry;
  calls->pop_back();
  // An exception goes on without another event, and may leave an outer call too.
  if (!threw) SetEvent(*env_, JVMTI_EVENT_METHOD_EXIT, false, thread);
  if (calls->empty()) ForgetCalls(*env_, thread);
  const HookedMethod& hooked = *table_.Find(method);
  occasion.call = Call{"", hooked.name, threw, {}};
  const auto locals = std::make_shared<FrameLocals>(Jvm{vm_, jni}, *env_, method);
  if (!threw) locals->AddReturned(jni, value);
  ReportCall(jni, thread, *hooked.leave, occasion, locals);
}

// After `stop`, the breakpoints that would have closed this thread's calls are gone.
bool MethodHooks::ForgetCallsIfStopped(jthread thread) {
  const bool stopped = !context_.triggers.Get(Slot::kHooks) || context_.routine.cancelled();
  if (stopped) ForgetCalls(*env_, thread);
  return stopped;
}

// Holds this thread until the worker has made the report.
std::shared_ptr<const Baseline> MethodHooks::ReportCall(JNIEnv& jni, jthread thread, Hook& hook,
                                                        Occasion occasion,
                                                        const std::shared_ptr<FrameLocals>& locals) {
  occasion.trigger = hook.trigger;
  occasion.call->thread = ThreadName(jni, *env_, thread);
  occasion.subjects = locals->Subjects();
  occasion.describe_locals = [locals](const auto& retained) { return locals->Describe(retained); };
  const auto baseline = std::make_shared<std::shared_ptr<const Baseline>>();
  const auto done = context_.worker.Post(
      [this, armed = hook.armed, occasion, baseline] { *baseline = Fire(context_, *armed, occasion); });
  const bool ready = done.wait_for(LongestHold(*hook.armed->request)) == std::future_status::ready;
  table_.RestartCooldown(hook);
  return ready ? *baseline : nullptr;
}

}  // namespace heapcensus::agent
