#include "agent/method_hooks.h"

#include <algorithm>

#include "agent/events.h"
#include "agent/firing.h"
#include "agent/hook_table.h"
#include "agent/worker.h"
#include "hotspot/jvm_options.h"
#include "jvmti/methods.h"

namespace heapcensus::agent {
namespace {

JavaVM* the_vm = nullptr;
jvmtiEnv* hook_env = nullptr;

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

/// After `stop`, the breakpoints that would have closed this thread's calls are gone.
bool ForgetCallsIfStopped(jvmtiEnv& env, jthread thread) {
  const bool stopped = !The<Armory>().Get(Slot::kHooks) || The<Worker>().winding_down();
  if (stopped) ForgetCalls(env, thread);
  return stopped;
}

jint Depth(jvmtiEnv& env) {
  jint depth = 0;
  Check(env.GetFrameCount(nullptr, &depth), "GetFrameCount");
  return depth;
}

/// Holds this thread until the worker has made the report.
std::shared_ptr<const Baseline> ReportCall(JNIEnv& jni, jthread thread, Hook& hook, Occasion occasion,
                                           const std::shared_ptr<FrameLocals>& locals) {
  occasion.trigger = hook.trigger;
  occasion.call->thread = ThreadName(jni, *hook_env, thread);
  occasion.locals = locals.get();
  const auto baseline = std::make_shared<std::shared_ptr<const Baseline>>();
  const auto done = The<Worker>().Post([arming = hook.arming, occasion, locals, baseline](Jvm jvm) {
    *baseline = Fire(jvm, *arming, occasion);
  });
  const bool ready = done.wait_for(LongestHold(*hook.arming->request)) == std::future_status::ready;
  The<HookTable>().RestartCooldown(hook);
  return ready ? *baseline : nullptr;
}

/// With both hooks, a call gets both reports or neither.
void Entered(jvmtiEnv& env, JNIEnv& jni, jthread thread, jmethodID method, const HookedMethod& hooked) {
  if (!The<HookTable>().Claim(hooked.enter != nullptr ? *hooked.enter : *hooked.leave)) return;
  std::shared_ptr<const Baseline> at_entry;
  if (hooked.enter != nullptr) {
    Occasion occasion;
    occasion.call = Call{"", hooked.name, false, {}};
    at_entry = ReportCall(jni, thread, *hooked.enter, occasion,
                          std::make_shared<FrameLocals>(Jvm{*the_vm, jni}, env, method));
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

bool IsInnermostCall(jvmtiEnv& env, const OpenCalls* calls, jmethodID method) {
  return calls != nullptr && !calls->empty() && calls->back().method == method &&
         calls->back().depth == Depth(env);
}

void JNICALL OnBreakpoint(jvmtiEnv* env, JNIEnv* jni, jthread thread, jmethodID method, jlocation location) {
  if (IsOwnWork() || The<Worker>().winding_down()) return;
  Diagnosed([&] {
    const HookedMethod* hooked = The<HookTable>().Find(method);
    const bool looped = std::exchange(jumping_to_start, nullptr) == method;
    if (hooked == nullptr) return;
    if (location == 0 && !looped) Entered(*env, *jni, thread, method, *hooked);
    if (hooked->sites.jumps_to_start.contains(location)) jumping_to_start = method;
    if (hooked->sites.returns.contains(location) && IsInnermostCall(*env, CallsOfThread(*env), method)) {
      SetEvent(*env, JVMTI_EVENT_METHOD_EXIT, true, thread);
    }
  });
}

/// Watches for exits unless the exception is sure to be caught within the call.
void JNICALL OnException(jvmtiEnv* env, JNIEnv* /*jni*/, jthread thread, jmethodID /*method*/,
                         jlocation /*location*/, jobject /*exception*/, jmethodID catcher,
                         jlocation /*catch_location*/) {
  Diagnosed([&] {
    if (ForgetCallsIfStopped(*env, thread)) return;
    const OpenCalls* calls = CallsOfThread(*env);
    if (calls == nullptr || calls->empty()) return;
    std::vector<jvmtiFrameInfo> callers(static_cast<std::size_t>(calls->back().depth - 1));
    jint count = static_cast<jint>(callers.size());
    if (count > 0) Check(env->GetStackTrace(thread, -count, count, callers.data(), &count), "GetStackTrace");
    const auto may_catch = [&](const jvmtiFrameInfo& frame) { return frame.method == catcher; };
    if (catcher == nullptr || std::any_of(callers.begin(), callers.end(), may_catch)) {
      SetEvent(*env, JVMTI_EVENT_METHOD_EXIT, true, thread);
    }
  });
}

/// Watching for exits keeps the thread in the interpreter. If the handler throws again, that is a new event.
void JNICALL OnExceptionCatch(jvmtiEnv* env, JNIEnv* /*jni*/, jthread thread, jmethodID /*method*/,
                              jlocation /*location*/, jobject /*exception*/) {
  Diagnosed([&] { SetEvent(*env, JVMTI_EVENT_METHOD_EXIT, false, thread); });
}

void JNICALL OnMethodExit(jvmtiEnv* env, JNIEnv* jni, jthread thread, jmethodID method, jboolean threw,
                          jvalue value) {
  if (IsOwnWork()) return;
  Diagnosed([&] {
    if (ForgetCallsIfStopped(*env, thread)) return;
    OpenCalls* calls = CallsOfThread(*env);
    if (!IsInnermostCall(*env, calls, method)) return;
    Occasion occasion;
    occasion.since = calls->back().at_entry;
    calls->pop_back();
    // An exception goes on without another event, and may leave an outer call too.
    if (threw == JNI_FALSE) SetEvent(*env, JVMTI_EVENT_METHOD_EXIT, false, thread);
    if (calls->empty()) ForgetCalls(*env, thread);
    const HookedMethod& hooked = *The<HookTable>().Find(method);
    occasion.call = Call{"", hooked.name, threw == JNI_TRUE, {}};
    const auto locals = std::make_shared<FrameLocals>(Jvm{*the_vm, *jni}, *env, method);
    if (threw == JNI_FALSE) locals->AddReturned(*jni, value);
    ReportCall(*jni, thread, *hooked.leave, occasion, locals);
  });
}

void JNICALL OnClassPrepare(jvmtiEnv* env, JNIEnv* /*jni*/, jthread /*thread*/, jclass type) {
  Diagnosed([&] { The<HookTable>().Examine(*env, type); });
}

/// A debugger that comes later among the options would fail to start, and take the JVM with it.
bool HasDebugger(JavaVM& vm) {
  const std::vector<std::string> options = hotspot::JvmOptions(vm);
  return std::any_of(options.begin(), options.end(), [](const std::string& option) {
    const std::string agent = option.substr(0, option.find('='));
    return agent == "-agentlib:jdwp" || agent.starts_with("-Xrunjdwp") || agent.ends_with("/libjdwp.so");
  });
}

jvmtiEnv& NewHookEnv(JavaVM& vm) {
  if (HasDebugger(vm)) throw Failure(StatusCode::kUnavailable, "this JVM has a debugger (jdwp)");
  jvmtiEventCallbacks callbacks{};
  callbacks.ClassPrepare = OnClassPrepare;
  callbacks.Breakpoint = OnBreakpoint;
  callbacks.Exception = OnException;
  callbacks.ExceptionCatch = OnExceptionCatch;
  callbacks.MethodExit = OnMethodExit;
  jvmtiCapabilities capabilities{};
  capabilities.can_generate_breakpoint_events = 1;
  capabilities.can_generate_exception_events = 1;
  capabilities.can_generate_method_exit_events = 1;
  capabilities.can_access_local_variables = 1;
  capabilities.can_get_bytecodes = 1;
  capabilities.can_get_source_file_name = 1;
  try {
    return NewEventEnv(vm, callbacks, capabilities);
  } catch (const Failure&) {
    throw Failure(StatusCode::kUnavailable, "a debugger or another agent has taken the breakpoints");
  }
}

}  // namespace

void PrepareHooks(JavaVM& vm, const std::shared_ptr<Arming>& arming) {
  const Status status = Guarded([&] {
    if (hook_env == nullptr) hook_env = &NewHookEnv(vm);
  });
  if (!status.ok()) {
    return Diagnose(
        "method hooks are off: " + status.message() +
        ", and the JVM lets only one agent set breakpoints; start without it to use enter and return");
  }
  the_vm = &vm;
  The<HookTable>().Add(arming);
  The<Armory>().Arm(Slot::kHooks, arming, [] {
    SetEvent(*hook_env, JVMTI_EVENT_CLASS_PREPARE, false);
    SetEvent(*hook_env, JVMTI_EVENT_BREAKPOINT, false);
    The<HookTable>().ClearBreakpoints(*hook_env);
  });
}

void StartHooks(JavaVM& vm) {
  if (hook_env == nullptr || !The<Worker>().started()) return;
  SetEvent(*hook_env, JVMTI_EVENT_CLASS_PREPARE, true);
  ForEachLoadedClass(AttachedJvm(vm).jni, *hook_env,
                     [](jclass type) { The<HookTable>().Examine(*hook_env, type); });
  SetEvent(*hook_env, JVMTI_EVENT_BREAKPOINT, true);
}

void ReportUnmatchedHooks() {
  if (!The<Armory>().Get(Slot::kHooks)) return;
  for (const std::string& hook : The<HookTable>().Unmatched()) {
    Diagnose(hook +
             " matched no method with code in any class that was loaded; check the names and source=, and "
             "name the class that implements the method");
  }
}

}  // namespace heapcensus::agent
