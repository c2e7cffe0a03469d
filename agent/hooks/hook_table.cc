#include "agent/hooks/hook_table.h"

#include <algorithm>

#include "base/java_names.h"
#include "base/text.h"
#include "jvmti/methods.h"
#include "report/formats.h"
#include "request/class_pattern.h"

namespace heapcensus::agent {
namespace {

// A bridge only calls the method of the same name, which would report twice.
constexpr jint kBridgeNativeOrAbstract = 0x40 | 0x100 | 0x400;

bool FromSource(const Request& request, jvmtiEnv& env, jclass type) {
  if (request.source.empty()) return true;
  const std::string file = SourceFileName(env, type);
  return std::any_of(request.source.begin(), request.source.end(),
                     [&](auto& glob) { return GlobMatches(glob, file); });
}

}  // namespace

std::set<jlocation> HookedMethod::Locations() const {
  std::set<jlocation> locations{0};
  for (const auto* more : {&sites.returns, &sites.jumps_to_start, &sites.ways_past}) {
    locations.insert(more->begin(), more->end());
  }
  return locations;
}

void HookTable::Add(const std::shared_ptr<ArmedRequest>& armed) {
  const auto add = [&](Trigger trigger, const std::vector<std::string>& patterns) {
    for (const std::string& text : patterns)
      hooks_.push_back(std::make_unique<Hook>(Hook{trigger, MethodPattern(text), armed}));
  };
  add(Trigger::kEnter, armed->request->enter);
  add(Trigger::kReturn, armed->request->leave);
}

void HookTable::Examine(jvmtiEnv& env, jclass type) {
  const std::string class_name = ClassName(env, type);
  // A hidden class is the JVM's glue; a lambda's body is a method of the class that declares it.
  if (IsHiddenName(class_name) || IsArrayName(class_name)) return;
  std::vector<Hook*> hooks;
  for (const auto& hook : hooks_) {
    if (hook->pattern.MatchesClass(class_name) && FromSource(*hook->armed->request, env, type))
      hooks.push_back(hook.get());
  }
  if (hooks.empty()) return;
  VmBuffer<jmethodID> methods(env);
  const jvmtiError error = env.GetClassMethods(type, methods.OutCount(), methods.Out());
  if (error == JVMTI_ERROR_CLASS_NOT_PREPARED) return;  // Its event is still to come.
  Check(error, "GetClassMethods");
  for (jmethodID method : methods.items()) Examine(env, method, class_name, hooks);
}

void HookTable::Examine(jvmtiEnv& env, jmethodID method, const std::string& class_name,
                        const std::vector<Hook*>& hooks) {
  jint modifiers = 0;
  Check(env.GetMethodModifiers(method, &modifiers), "GetMethodModifiers");
  if ((modifiers & kBridgeNativeOrAbstract) != 0) return;
  VmBuffer<char> raw_name(env);
  Check(env.GetMethodName(method, raw_name.Out(), nullptr, nullptr), "GetMethodName");
  const std::string name = Utf8FromModifiedUtf8(raw_name.data());
  HookedMethod hooked{class_name + '.' + name, nullptr, nullptr, {}};
  for (Hook* hook : hooks) {
    if (!hook->pattern.MatchesMethod(name)) continue;
    Hook*& first = hook->trigger == Trigger::kEnter ? hooked.enter : hooked.leave;
    if (first == nullptr) first = hook;
    const std::lock_guard lock(mutex_);
    hook->matched = true;
  }
  if (hooked.enter == nullptr && hooked.leave == nullptr) return;

  VmBuffer<unsigned char> code(env);
  Check(env.GetBytecodes(method, code.OutCount(), code.Out()), "GetBytecodes");
  hooked.sites = FindSites(code.items());
  if (hooked.leave == nullptr) hooked.sites.returns.clear();
  const std::set<jlocation> locations = hooked.Locations();
  std::unique_lock lock(mutex_);
  if (!methods_.emplace(method, std::move(hooked)).second) return;
  lock.unlock();
  // The entry comes last, so that no call is followed whose return would be missed.
  for (auto it = locations.rbegin(); it != locations.rend(); ++it)
    Check(env.SetBreakpoint(method, *it), "SetBreakpoint");
}

void HookTable::ClearBreakpoints(jvmtiEnv& env) {
  std::unique_lock lock(mutex_);
  const std::map<jmethodID, HookedMethod> methods = methods_;
  lock.unlock();
  for (const auto& [method, hooked] : methods) {
    for (const jlocation location : hooked.Locations()) {
      // Redefining a class clears its breakpoints.
      const jvmtiError error = env.ClearBreakpoint(method, location);
      if (error != JVMTI_ERROR_NOT_FOUND && error != JVMTI_ERROR_INVALID_LOCATION)
        Check(error, "ClearBreakpoint");
    }
  }
}

const HookedMethod* HookTable::Find(jmethodID method) const {
  const std::lock_guard lock(mutex_);
  const auto found = methods_.find(method);
  return found == methods_.end() ? nullptr : &found->second;
}

bool HookTable::Claim(Hook& hook) {
  const std::lock_guard lock(mutex_);
  if (hook.last_report && Since(*hook.last_report) < hook.armed->request->cooldown) return false;
  hook.last_report = Clock::now();
  return true;
}

void HookTable::RestartCooldown(Hook& hook) {
  const std::lock_guard lock(mutex_);
  hook.last_report = Clock::now();
}

std::vector<std::string> HookTable::Unmatched() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> unmatched;
  for (const auto& hook : hooks_) {
    if (!hook->matched) unmatched.push_back(std::string(NameOf(hook->trigger)) + '=' + hook->pattern.text());
  }
  return unmatched;
}

}  // namespace heapcensus::agent
