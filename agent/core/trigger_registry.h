#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "report/growth.h"

namespace heapcensus::agent {

/// An armed request. The triggers that one request names share it.
class ArmedRequest {
 public:
  ArmedRequest(Request parsed, std::string its_text)
      : request(std::make_shared<Request>(std::move(parsed))), text(std::move(its_text)) {}

  /// Keeps what the next report is compared with, and returns what this one is.
  std::shared_ptr<const Baseline> ExchangeBaseline(std::shared_ptr<const Baseline> baseline) {
    const std::lock_guard lock(mutex_);
    return std::exchange(last_, std::move(baseline));
  }

  const std::shared_ptr<const Request> request;
  const std::string text;

 private:
  std::mutex mutex_;
  std::shared_ptr<const Baseline> last_;
};

enum class Slot { kQuit, kUsr1, kOom, kThreshold, kInterval, kExit, kHooks, kOomDump, kTrack, kContainer };

/// Which request each trigger runs.
class TriggerRegistry {
 public:
  /// Hold this from Arm until the trigger is set up, so that no `undo` comes in between. Reading needs no
  /// lock.
  [[nodiscard]] std::unique_lock<std::recursive_mutex> LockChanges() { return std::unique_lock(changing_); }

  /// Takes the place of the trigger's request so far. `undo` runs when the trigger is disarmed.
  void Arm(Slot slot, std::shared_ptr<ArmedRequest> armed, std::function<void()> undo = {});
  void Disarm(Slot slot);

  /// Returns how many were armed.
  std::size_t DisarmAll();

  /// Null if it is not armed.
  std::shared_ptr<ArmedRequest> Get(Slot slot) const;
  std::vector<ArmedRow> List() const;

 private:
  struct Entry {
    std::shared_ptr<ArmedRequest> armed;
    std::function<void()> undo;
  };

  std::recursive_mutex changing_;
  mutable std::mutex mutex_;
  std::array<Entry, 10> slots_;
};

}  // namespace heapcensus::agent
