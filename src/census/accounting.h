#pragma once

#include "census/jvm_engines.h"
#include "driver/driver.h"
#include "native/account.h"

namespace heapcensus {

/// The account of the process within one report: an outline from before the fork, which the helper refines if
/// it can.
class Accounting {
 public:
  /// Does nothing unless the task calls for an account. The task gets the outline, which lasts as long as
  /// this. The report has its `memory`.
  Accounting(const Abilities& abilities, Task& task, Report& report);
  Accounting(Accounting&&) = delete;

  /// Makes the attempts that the task calls for, and puts the account in the report. The account needs
  /// little, so a report that is for it is made even if they fail.
  void Run(const Task& task, JvmEngines& engines, Budget& budget, Answer& answer);

 private:
  std::optional<native::Outline> outline_;
};

}  // namespace heapcensus
