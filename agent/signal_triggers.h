#pragma once

#include <jvmti.h>
#include <semaphore.h>

#include <array>
#include <atomic>
#include <csignal>
#include <mutex>
#include <optional>

#include "heapcensus/request.h"

namespace heapcensus::agent {

/// The requests that wait for QUIT and USR1, and the worker thread that runs them. Signals that arrive
/// while a report is being made merge into one more. There is one instance, which is never destroyed.
class SignalTriggers {
 public:
  static SignalTriggers& Instance();

  /// Replaces the request of that signal; Signal::kNone disarms both. `env` receives the JVM's events.
  void Arm(Signal signal, const Request& request, jvmtiEnv& env);

  /// Starts the worker if something is armed and it has not started yet. The JVM must be running.
  void StartWorker(JavaVM& vm);

  /// Safe in a signal handler.
  void Fire(Signal signal);

 private:
  struct Armed {
    std::optional<Request> request;
    std::atomic<bool> fired = false;
  };

  SignalTriggers();
  Armed& Slot(Signal signal) { return signal == Signal::kQuit ? quit_ : usr1_; }
  void CatchUsr1();
  static void OnUsr1(int signal, siginfo_t* info, void* context);
  [[noreturn]] void Work(JavaVM& vm);

  std::mutex mutex_;
  Armed quit_;
  Armed usr1_;
  sem_t wake_{};
  bool worker_started_ = false;
  struct sigaction earlier_usr1_ {};
};

}  // namespace heapcensus::agent
