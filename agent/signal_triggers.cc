#include "agent/signal_triggers.h"

#include <cerrno>
#include <future>
#include <thread>

#include "agent/delivery.h"
#include "base/failure.h"
#include "jvmti/handles.h"
#include "output/diagnostics.h"

namespace heapcensus::agent {

SignalTriggers& SignalTriggers::Instance() {
  static auto* instance = new SignalTriggers;
  return *instance;
}

SignalTriggers::SignalTriggers() {
  if (sem_init(&wake_, 0, 0) != 0) throw std::system_error(errno, std::generic_category(), "sem_init");
}

void SignalTriggers::Arm(Signal signal, const Request& request, jvmtiEnv& env) {
  const std::lock_guard lock(mutex_);
  if (signal == Signal::kNone) {
    // The handler stays: without it, a late USR1 would kill the JVM.
    quit_.request.reset();
    usr1_.request.reset();
    return;
  }
  Slot(signal).request = request;
  if (signal == Signal::kUsr1) return CatchUsr1();
  Check(env.SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_DATA_DUMP_REQUEST, nullptr),
        "the event for QUIT");
}

void SignalTriggers::CatchUsr1() {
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

void SignalTriggers::OnUsr1(int signal, siginfo_t* info, void* context) {
  const int interrupted_errno = errno;
  Instance().Fire(Signal::kUsr1);
  errno = interrupted_errno;
  const struct sigaction& earlier = Instance().earlier_usr1_;
  if (earlier.sa_handler == SIG_DFL || earlier.sa_handler == SIG_IGN) return;
  static std::atomic<bool> passing_on = false;  // That handler may pass the signal back to us.
  if (passing_on.exchange(true)) return;
  if ((earlier.sa_flags & SA_SIGINFO) != 0) {
    earlier.sa_sigaction(signal, info, context);
  } else {
    earlier.sa_handler(signal);
  }
  passing_on = false;
}

void SignalTriggers::Fire(Signal signal) {
  if (!Slot(signal).fired.exchange(true)) sem_post(&wake_);
}

void SignalTriggers::StartWorker(JavaVM& vm) {
  const std::lock_guard lock(mutex_);
  if (worker_started_ || (!quit_.request && !usr1_.request)) return;
  // Attaching allocates a Thread object, so it is done now and not when the heap is full.
  std::promise<bool> attached;
  std::future<bool> answer = attached.get_future();
  std::thread([this, &vm, attached = std::move(attached)]() mutable {
    std::array name = std::to_array("heapcensus");
    JavaVMAttachArgs arguments{JNI_VERSION_1_8, name.data(), nullptr};
    void* jni = nullptr;
    const bool ok = vm.AttachCurrentThreadAsDaemon(&jni, &arguments) == JNI_OK;
    attached.set_value(ok);
    if (ok) Work(vm);
  }).detach();
  worker_started_ = answer.get();
  if (!worker_started_) {
    throw Failure(StatusCode::kUnavailable,
                  "the JVM could not start the thread that waits for signals; ask without signal= instead");
  }
}

void SignalTriggers::Work(JavaVM& vm) {
  while (true) {
    if (sem_wait(&wake_) != 0) continue;
    for (Armed* armed : {&quit_, &usr1_}) {
      if (!armed->fired.exchange(false)) continue;
      const Status status = Guarded([&] {
        std::unique_lock lock(mutex_);
        const std::optional<Request> request = armed->request;
        lock.unlock();
        if (request) ThrowIfFailed(Deliver(vm, *request, Trigger::kSignal));
      });
      if (!status.ok()) Diagnose(status.message());
    }
  }
}

}  // namespace heapcensus::agent
