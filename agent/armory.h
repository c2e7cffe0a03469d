#pragma once

#include <array>
#include <functional>
#include <memory>
#include <mutex>

#include "report/growth.h"

namespace heapcensus::agent {

/// An armed request. The triggers that one request names share it.
struct Arming {
  Arming(Request parsed, std::string its_text)
      : request(std::make_shared<Request>(std::move(parsed))), text(std::move(its_text)) {}

  const std::shared_ptr<const Request> request;
  const std::string text;
  std::shared_ptr<const Baseline> last;  ///< Its report before. The worker alone uses this.
};

enum class Slot { kQuit, kUsr1, kOom, kThreshold, kInterval, kExit, kHooks };

/// Which request each trigger runs.
class Armory {
 public:
  /// Takes the place of the trigger's request so far. `undo` runs when the trigger is disarmed.
  void Arm(Slot slot, std::shared_ptr<Arming> arming, std::function<void()> undo = {});
  void Disarm(Slot slot);
  /// Returns how many were armed.
  std::size_t DisarmAll();

  /// Null if it is not armed.
  std::shared_ptr<Arming> Get(Slot slot) const;
  std::vector<ArmedRow> List() const;

 private:
  struct Armed {
    std::shared_ptr<Arming> arming;
    std::function<void()> undo;
  };

  mutable std::mutex mutex_;
  std::array<Armed, 7> slots_;
};

}  // namespace heapcensus::agent
