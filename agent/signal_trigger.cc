#include "agent/signal_trigger.h"

#include <csignal>

#include "agent/events.h"
#include "agent/firing.h"
#include "agent/worker.h"

namespace heapcensus::agent {
namespace {

std::atomic<bool> quit_fired = false;
std::atomic<bool> usr1_fired = false;
struct sigaction earlier_usr1 {};

void JNICALL OnDataDumpRequest(jvmtiEnv* /*env*/) {
  quit_fired = true;
  The<Worker>().Wake();
}

void OnUsr1(int signal, siginfo_t* info, void* context) {
  const int interrupted_errno = errno;
  usr1_fired = true;
  The<Worker>().Wake();
  errno = interrupted_errno;
  if (earlier_usr1.sa_handler == SIG_DFL || earlier_usr1.sa_handler == SIG_IGN) return;
  static std::atomic<bool> passing_on = false;  // That handler may pass the signal back to us.
  if (passing_on.exchange(true)) return;
  if ((earlier_usr1.sa_flags & SA_SIGINFO) != 0) {
    earlier_usr1.sa_sigaction(signal, info, context);
  } else {
    earlier_usr1.sa_handler(signal);
  }
  passing_on = false;
}

/// The handler stays for good: without it, a late USR1 would kill the JVM.
void CatchUsr1() {
  // Asked each time, since the application may have put a handler of its own in our place.
  struct sigaction present {};
  const bool known = sigaction(SIGUSR1, nullptr, &present) == 0;
  if (known && present.sa_sigaction == OnUsr1) return;
  earlier_usr1 = present;
  struct sigaction action {};
  action.sa_sigaction = OnUsr1;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  if (!known || sigaction(SIGUSR1, &action, nullptr) != 0) {
    throw Failure(StatusCode::kUnavailable, "cannot catch USR1: {}; use signal:QUIT", ErrnoText(errno));
  }
}

Millis AnswerSignals(Jvm jvm) {
  for (const auto& [slot, fired] :
       {std::pair(Slot::kQuit, &quit_fired), std::pair(Slot::kUsr1, &usr1_fired)}) {
    if (!fired->exchange(false)) continue;
    if (const std::shared_ptr<Arming> arming = The<Armory>().Get(slot))
      Fire(jvm, *arming, {Trigger::kSignal});
  }
  return kNoTimeLimit;
}

}  // namespace

void ArmSignal(JavaVM& vm, Signal signal, const std::shared_ptr<Arming>& arming) {
  if (signal == Signal::kNone) {
    The<Armory>().Disarm(Slot::kQuit);
    return The<Armory>().Disarm(Slot::kUsr1);
  }
  static jvmtiEnv& env = [&]() -> jvmtiEnv& {
    jvmtiEventCallbacks callbacks{};
    callbacks.DataDumpRequest = OnDataDumpRequest;
    jvmtiEnv& made = NewEventEnv(vm, callbacks);
    The<Worker>().AddChore(AnswerSignals);
    return made;
  }();
  The<Armory>().Arm(signal == Signal::kQuit ? Slot::kQuit : Slot::kUsr1, arming);
  if (signal == Signal::kUsr1) return CatchUsr1();
  SetEvent(env, JVMTI_EVENT_DATA_DUMP_REQUEST, true);
}

}  // namespace heapcensus::agent
