#include "agent/triggers/container_trigger.h"

#include "agent/requests/firing.h"
#include "base/address.h"
#include "base/text.h"
#include "jvmti/fields.h"
#include "jvmti/jvm_facts.h"
#include "report/phrases.h"
#include "request/grammar.h"
#include "system/proc_file.h"

namespace heapcensus::agent {

ContainerTrigger::ContainerTrigger(JavaVM& vm, AgentContext& context) : vm_(vm), context_(context) {
  context_.worker.AddChore([this] {
    const Result<Millis> rest = GuardedResult([&] { return Look(); });
    return rest.ok() ? *rest : Millis(1000);
  });
}

void ContainerTrigger::Arm(const std::shared_ptr<ArmedRequest>& armed) {
  if (armed->request->container.value().is_none()) return context_.triggers.Disarm(Slot::kContainer);
  std::call_once(prepared_, [&] {
    container_.emplace();
    // Without that count, the container is still watched.
    static_cast<void>(Guarded([&] { direct_ = FindDirectMemory(AttachedJvm(vm_)); }));
  });
  context_.triggers.Arm(Slot::kContainer, armed);
  context_.worker.Wake();
}

ContainerTrigger::DirectMemory ContainerTrigger::FindDirectMemory(Jvm jvm) {
  const OwnedEnv env = NewEnv(jvm.vm);
  if (ReadHeapUsage(jvm, *env).is_nearly_full()) return {};  // Loading the class takes room.
  const LocalFrame frame(jvm.jni);
  jclass bits = jvm.jni.FindClass("java/nio/Bits");
  CheckJni(jvm.jni, "FindClass");
  DirectMemory found;
  for (const Field& field : DeclaredFields(*env, bits)) {
    if (field.name == "MAX_MEMORY" || field.name == "maxMemory")
      found.limit = static_cast<std::uint64_t>(jvm.jni.GetStaticLongField(bits, field.id));
    if (field.name == "TOTAL_CAPACITY" || field.name == "totalCapacity")
      found.total = jvm.jni.NewGlobalRef(jvm.jni.GetStaticObjectField(bits, field.id));
  }
  if (found.total != nullptr)
    found.value = jvm.jni.GetFieldID(jvm.jni.GetObjectClass(found.total), "value", "J");
  CheckJni(jvm.jni, "GetFieldID");
  return found;
}

Millis ContainerTrigger::Look() {
  // About as fast as a process can touch new pages.
  constexpr double kFastestBytesPerMilli = 2 << 20;
  const std::shared_ptr<ArmedRequest> armed = context_.triggers.Get(Slot::kContainer);
  if (!armed) return kNoTimeLimit;
  if (std::exchange(watched_, armed).lock() != armed)
    container_is_above_ = direct_is_above_ = false, last_report_.reset();
  // Another report's helper is no reason for an alarm.
  const std::unique_lock turn(context_.runner.turn(), std::try_to_lock);
  if (!turn) return Millis(100);
  const Threshold threshold = armed->request->container.value();
  const std::optional<Charge> charge = container_.value().TightestCharge();
  const std::uint64_t used =
      charge ? charge->working_set : SumOfKey(ReadKernelFile("/proc/self/status"), "VmRSS").value_or(0);
  const std::uint64_t most = charge ? charge->limit
                             : threshold.bytes != 0
                                 ? 0
                                 : SumOfKey(ReadKernelFile("/proc/meminfo"), "MemTotal").value_or(0);
  const std::uint64_t limit =
      threshold.bytes + static_cast<std::uint64_t>(static_cast<double>(most) * threshold.percent / 100);
  Judge(armed, container_is_above_, used, limit, [&] {
    return fmt::format("{} is {}{}; the threshold is {}",
                       charge ? "the container's working set" : "the resident size", ReadableBytes(used),
                       charge ? fmt::format(", {} of its limit", Share(used, most)) : "",
                       ReadableBytes(limit));
  });
  std::uint64_t distance = container_is_above_ ? used : Minus(limit, used);
  if (direct_.value != nullptr) {
    const auto direct =
        static_cast<std::uint64_t>(AttachedJvm(vm_).jni.GetLongField(direct_.total, direct_.value));
    const auto near = static_cast<std::uint64_t>(static_cast<double>(direct_.limit) *
                                                 (threshold.percent != 0 ? threshold.percent : 90) / 100);
    Judge(armed, direct_is_above_, direct, near, [&] {
      return fmt::format("direct buffers take {}, {} of their maximum", ReadableBytes(direct),
                         Share(direct, direct_.limit));
    });
    if (!direct_is_above_) distance = std::min(distance, Minus(near, direct));
  }
  return Millis(std::clamp(static_cast<double>(distance) / kFastestBytesPerMilli, 50.0, 1000.0));
}

void ContainerTrigger::Judge(const std::shared_ptr<ArmedRequest>& armed, bool& was_above, std::uint64_t used,
                             std::uint64_t limit, const std::function<std::string()>& cause) {
  if (used < limit - limit / 50) was_above = false;
  if (used < limit || was_above || (last_report_ && Since(*last_report_) < armed->request->cooldown)) return;
  was_above = true;
  const Occasion occasion{Trigger::kContainer, cause()};
  // The account takes a moment and next to no memory, so it is written before the kernel can come.
  Request account = *armed->request;
  account.command = Command::kMemory;
  account.shallow = true;
  account.sort = Sort::kSize;
  account.group = GroupBy::kClass;
  const bool asks_no_more = armed->request->command == Command::kMemory && armed->request->shallow;
  if (!asks_no_more && armed->request->command != Command::kDump && FormatOf(account) != Format::kCollapsed &&
      FormatOf(account) != Format::kPprof) {
    ArmedRequest first(account, armed->text);
    Fire(context_, first, occasion);
  }
  Fire(context_, *armed, occasion);
  last_report_ = Clock::now();
}

}  // namespace heapcensus::agent
