#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include "agent/requests/firing.h"
#include "agent/triggers/jvm_ending.h"
#include "census/inspector.h"

namespace heapcensus::agent {

/// Reports when the JVM runs out of heap, metaspace or threads.
///
/// The JVM's flags that end it would come before any report, so arming turns them off, and this acts in their
/// place. From then on it ends the JVM at any such failure that it hears of, armed or not, since with the
/// flags on it would have heard of none.
class OutOfMemoryTrigger {
 public:
  OutOfMemoryTrigger(JavaVM& vm, Inspector& inspector, AgentContext& context);

  /// The worker must run.
  void Arm(const std::shared_ptr<ArmedRequest>& armed);

  /// For a shutdown, which must neither cut a report short nor overtake the exit status that is to follow it.
  void BeforeShutdown();

 private:
  using Flags = hotspot::OutOfMemoryFlags;

  /// One kind of exhaustion. A lack of threads, or an array that is too long, must not silence a later lack
  /// of heap.
  struct Alarm {
    std::shared_future<void> report;
    std::optional<Clock::time_point> last_report;
    bool running = false;
  };

  void ArmReport(const std::shared_ptr<ArmedRequest>& armed);
  void Listen();
  void TakeOverFlags();
  void OnExhausted(JNIEnv& jni, jint kinds, const char* description);
  void AwaitJvmsActions();
  void ReportAndGoOn(JNIEnv& jni, const std::shared_ptr<ArmedRequest>& armed, Alarm& alarm,
                     Occasion occasion);
  [[noreturn]] void ReportAndEnd(const JvmEnding& ending, const Occasion& occasion,
                                 bool on_failing_thread) noexcept;
  void ReportBeforeEnd(const JvmEnding& ending, Occasion occasion, bool on_failing_thread);
  bool HasUnheardFailure() const;
  Millis LookForUnheardFailure();
  [[noreturn]] void EndForUnheardFailure();

  JavaVM& vm_;
  Inspector& inspector_;
  AgentContext& context_;
  jvmtiEnv* env_ = nullptr;
  std::optional<Flags> flags_;
  std::atomic<const Flags*> taken_ = nullptr;  // Those flags, once they have been turned off.
  std::atomic<bool> own_failure_ = false;      // Then the JVM's record of a failure says nothing.
  std::atomic<bool> has_heard_ = false;        // Of a failure that those flags cover.
  std::atomic<bool> ending_ = false;
  std::once_flag jvm_has_acted_;
  std::optional<Clock::time_point> unheard_since_;  // The worker alone uses this.
  std::mutex mutex_;
  std::array<Alarm, 4> alarms_;
};

}  // namespace heapcensus::agent
