#include "agent/core/trigger_registry.h"

#include <utility>

namespace heapcensus::agent {

void TriggerRegistry::Arm(Slot slot, std::shared_ptr<ArmedRequest> armed, std::function<void()> undo) {
  const std::lock_guard lock(mutex_);
  slots_.at(static_cast<std::size_t>(slot)) = {std::move(armed), std::move(undo)};
}

void TriggerRegistry::Disarm(Slot slot) {
  const auto changing = LockChanges();
  std::unique_lock lock(mutex_);
  const Entry entry = std::exchange(slots_.at(static_cast<std::size_t>(slot)), {});
  lock.unlock();
  if (entry.undo) entry.undo();
}

std::size_t TriggerRegistry::DisarmAll() {
  const auto changing = LockChanges();
  const std::size_t armed = List().size();
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) Disarm(static_cast<Slot>(slot));
  return armed;
}

std::shared_ptr<ArmedRequest> TriggerRegistry::Get(Slot slot) const {
  const std::lock_guard lock(mutex_);
  return slots_.at(static_cast<std::size_t>(slot)).armed;
}

std::vector<ArmedRow> TriggerRegistry::List() const {
  constexpr std::array kNames{"QUIT", "USR1",  "oom", "threshold", "interval",
                              "exit", "hooks", "oom", "track",     "container"};
  const std::lock_guard lock(mutex_);
  std::vector<ArmedRow> rows;
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    if (slots_[slot].armed) rows.push_back({kNames.at(slot), slots_[slot].armed->text});
  }
  return rows;
}

}  // namespace heapcensus::agent
