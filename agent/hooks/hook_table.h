#pragma once

#include <map>
#include <mutex>

#include "agent/core/bytecodes.h"
#include "agent/core/trigger_registry.h"
#include "base/clock.h"
#include "jvmti/handles.h"
#include "request/method_pattern.h"

namespace heapcensus::agent {

/// One `enter=` or `return=`.
struct Hook {
  Trigger trigger;
  MethodPattern pattern;
  std::shared_ptr<ArmedRequest> armed;
  bool matched = false;
  std::optional<Clock::time_point> last_report = {};
};

struct HookedMethod {
  std::string name;
  Hook* enter = nullptr;
  Hook* leave = nullptr;
  MethodSites sites;

  /// Where it has breakpoints.
  std::set<jlocation> Locations() const;
};

/// The hooks, and the methods that they have matched. Nothing is ever taken out, so pointers stay valid.
class HookTable {
 public:
  void Add(const std::shared_ptr<ArmedRequest>& armed);
  /// Sets breakpoints in the methods of a prepared class that a hook matches.
  void Examine(jvmtiEnv& env, jclass type);
  void ClearBreakpoints(jvmtiEnv& env);

  const HookedMethod* Find(jmethodID method) const;
  /// True, and starts the cooldown, if the hook may report now.
  bool Claim(Hook& hook);
  void RestartCooldown(Hook& hook);
  /// As in `enter=Batch.run`.
  std::vector<std::string> Unmatched() const;

 private:
  void Examine(jvmtiEnv& env, jmethodID method, const std::string& class_name,
               const std::vector<Hook*>& hooks);

  std::vector<std::unique_ptr<Hook>> hooks_;  // Complete before the JVM starts.
  mutable std::mutex mutex_;                  // Never held during a call into the JVM.
  std::map<jmethodID, HookedMethod> methods_;
};

}  // namespace heapcensus::agent
