#pragma once

#include <atomic>
#include <csignal>
#include <memory>

#include "agent/requests/agent_context.h"
#include "jvmti/handles.h"

namespace heapcensus::agent {

/// QUIT and USR1. Signals that arrive while a report is being made merge into one more. A process has one of
/// these.
class SignalTrigger {
 public:
  SignalTrigger(JavaVM& vm, AgentContext& context);

  /// Replaces the request of that signal; Signal::kNone disarms both. May be called before the JVM has
  /// started.
  void Arm(Signal signal, const std::shared_ptr<ArmedRequest>& armed);

 private:
  static void OnUsr1(int signal, siginfo_t* info, void* context);
  void CatchUsr1();
  void CatchQuit();
  Millis AnswerSignals();

  JavaVM& vm_;
  AgentContext& context_;
  jvmtiEnv* env_ = nullptr;
  std::atomic<bool> quit_fired_ = false;
  std::atomic<bool> usr1_fired_ = false;
  std::atomic<bool> passing_on_ = false;
  struct sigaction earlier_usr1_ {};
};

}  // namespace heapcensus::agent
