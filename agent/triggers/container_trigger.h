#pragma once

#include <atomic>

#include "agent/requests/agent_context.h"
#include "jvmti/handles.h"
#include "system/container.h"

namespace heapcensus::agent {

/// Reports before the kernel kills: when the container's working set gets to a limit, or direct memory near
/// its maximum. Nothing posts an event for either, so the worker looks, the more often the nearer they are.
class ContainerTrigger {
 public:
  ContainerTrigger(JavaVM& vm, AgentContext& context);

  /// On a thread that is attached to the JVM. The worker must run.
  void Arm(const std::shared_ptr<ArmedRequest>& armed);

 private:
  /// The JDK's own count of direct memory.
  struct DirectMemory {
    jobject total = nullptr;  // An AtomicLong.
    jfieldID value = nullptr;
    std::uint64_t limit = 0;
  };

  static DirectMemory FindDirectMemory(Jvm jvm);
  Millis Look();
  void Judge(const std::shared_ptr<ArmedRequest>& armed, bool& was_above, std::uint64_t used,
             std::uint64_t limit, const std::function<std::string()>& cause);

  JavaVM& vm_;
  AgentContext& context_;
  std::once_flag prepared_;
  std::optional<Container> container_;
  DirectMemory direct_;
  // The worker alone uses the rest.
  std::weak_ptr<ArmedRequest> watched_;
  bool container_is_above_ = false;
  bool direct_is_above_ = false;
  std::optional<Clock::time_point> last_report_;
};

}  // namespace heapcensus::agent
