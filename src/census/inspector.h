#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "census/abilities.h"
#include "driver/task_runner.h"

namespace heapcensus {

/// Answers tasks about the JVM of this process.
class Inspector final : public TaskRunner {
 public:
  /// It is never destroyed, since the JVM's threads run on while the process exits.
  static Inspector& Of(JavaVM& vm);

  Answer Run(const Task& task, const Cancellation& cancellation) override;
  Report BareReport(Command command, Trigger trigger) const override;

  /// Does beforehand what a full heap would not allow, and with `for_stopping` what RunWhileStopped would
  /// have to ask the JVM. The JVM must have started.
  void Prepare(bool for_stopping);

  /// For a JVM that is about to end: stops the application, makes the report with a thread dump, and passes
  /// it to `finish`, which must not call into the JVM and should end it. The calling thread is the failing
  /// one if `failing` is true. Takes no turn, since its holder may be stopped too. Returns false, having done
  /// nothing, where only Run can answer.
  bool RunWhileStopped(const Task& task, bool failing, const std::function<void(Answer)>& finish);

  /// The live instances of `type`, in a new Object[].
  jobjectArray InstancesOf(jclass type);

  /// Whether this thread is inside one of the calls above. Its own allocations and calls must set off no
  /// trigger.
  static bool IsRunningTask();

 private:
  /// For opening a JNI critical section. Null until the heap has had room for it.
  jarray SmallArray();
  explicit Inspector(JavaVM& vm);

  std::shared_ptr<Abilities> Survey();
  void CountHeap(Jvm jvm, Task task, Budget& budget, Answer& answer);

  JavaVM& vm_;
  const JvmIdentity identity_;
  std::mutex abilities_mutex_;  // Never held during a call into the JVM.
  std::shared_ptr<Abilities> abilities_;
  std::atomic<jarray> small_array_ = nullptr;
};

}  // namespace heapcensus
