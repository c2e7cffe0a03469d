#include "agent/armory.h"

#include <utility>

namespace heapcensus::agent {

void Armory::Arm(Slot slot, std::shared_ptr<Arming> arming, std::function<void()> undo) {
  const std::lock_guard lock(mutex_);
  slots_.at(static_cast<std::size_t>(slot)) = {std::move(arming), std::move(undo)};
}

void Armory::Disarm(Slot slot) {
  std::unique_lock lock(mutex_);
  const Armed armed = std::exchange(slots_.at(static_cast<std::size_t>(slot)), {});
  lock.unlock();
  if (armed.undo) armed.undo();
}

std::size_t Armory::DisarmAll() {
  const std::size_t armed = List().size();
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) Disarm(static_cast<Slot>(slot));
  return armed;
}

std::shared_ptr<Arming> Armory::Get(Slot slot) const {
  const std::lock_guard lock(mutex_);
  return slots_.at(static_cast<std::size_t>(slot)).arming;
}

std::vector<ArmedRow> Armory::List() const {
  constexpr std::array kNames{"QUIT", "USR1", "oom", "threshold", "interval", "exit", "hooks"};
  const std::lock_guard lock(mutex_);
  std::vector<ArmedRow> rows;
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    if (slots_[slot].arming) rows.push_back({kNames.at(slot), slots_[slot].arming->text});
  }
  return rows;
}

}  // namespace heapcensus::agent
