#include "agent/triggers/signal_trigger.h"

#include <utility>

#include "agent/core/diagnosed.h"
#include "agent/jvm/events.h"
#include "agent/requests/firing.h"

namespace heapcensus::agent {
namespace {

std::atomic<SignalTrigger*> usr1_catcher = nullptr;  // A signal handler gets no argument of ours.

}  // namespace

SignalTrigger::SignalTrigger(JavaVM& vm, AgentContext& context) : vm_(vm), context_(context) {
  context_.worker.AddChore([this] { return AnswerSignals(); });
}

void SignalTrigger::Arm(Signal signal, const std::shared_ptr<ArmedRequest>& armed) {
  if (signal == Signal::kNone) {
    context_.triggers.Disarm(Slot::kQuit);
    return context_.triggers.Disarm(Slot::kUsr1);
  }
  context_.triggers.Arm(signal == Signal::kQuit ? Slot::kQuit : Slot::kUsr1, armed);
  return signal == Signal::kQuit ? CatchQuit() : CatchUsr1();
}

void SignalTrigger::CatchQuit() {
  if (env_ != nullptr) return;
  jvmtiEventCallbacks callbacks{};
  callbacks.DataDumpRequest = [](jvmtiEnv* env) {
    Diagnosed([&] {
      auto& self = OwnerOf<SignalTrigger>(env);
      self.quit_fired_ = true;
      self.context_.worker.Wake();
    });
  };
  jvmtiEnv& env = NewEventEnv(vm_, this, callbacks);
  SetEvent(env, JVMTI_EVENT_DATA_DUMP_REQUEST, true);
  env_ = &env;
}

// The handler stays for good: without it, a late USR1 would kill the JVM.
void SignalTrigger::CatchUsr1() {
  usr1_catcher = this;
  // Asked each time, since the application may have put a handler of its own in our place.
  struct sigaction present {};
  const bool known = sigaction(SIGUSR1, nullptr, &present) == 0;
  if (known && present.sa_sigaction == OnUsr1) return;
  earlier_usr1_ = present;
  struct sigaction action {};
  action.sa_sigaction = OnUsr1;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  if (!known || sigaction(SIGUSR1, &action, nullptr) != 0) {
    throw Failure(StatusCode::kUnavailable, "cannot catch USR1: {}; use signal:QUIT", ErrnoText(errno));
  }
}

void SignalTrigger::OnUsr1(int signal, siginfo_t* info, void* context) {
  SignalTrigger& self = *usr1_catcher;
  const int interrupted_errno = errno;
  self.usr1_fired_ = true;
  self.context_.worker.Wake();
  errno = interrupted_errno;
  const struct sigaction& earlier = self.earlier_usr1_;
  if (earlier.sa_handler == SIG_DFL || earlier.sa_handler == SIG_IGN) return;
  if (self.passing_on_.exchange(true)) return;  // That handler may pass the signal back to us.
  if ((earlier.sa_flags & SA_SIGINFO) != 0) {
    earlier.sa_sigaction(signal, info, context);
  } else {
    earlier.sa_handler(signal);
  }
  self.passing_on_ = false;
}

Millis SignalTrigger::AnswerSignals() {
  for (const auto& [slot, fired] :
       {std::pair(Slot::kQuit, &quit_fired_), std::pair(Slot::kUsr1, &usr1_fired_)}) {
    if (!fired->exchange(false)) continue;
    if (const std::shared_ptr<ArmedRequest> armed = context_.triggers.Get(slot))
      Fire(context_, *armed, {Trigger::kSignal});
  }
  return kNoTimeLimit;
}

}  // namespace heapcensus::agent
