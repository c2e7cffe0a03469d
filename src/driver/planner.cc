#include "driver/planner.h"

#include <array>

#include "base/failure.h"
#include "request/grammar.h"
#include "steps/steps.h"

namespace heapcensus {
namespace {

/// What must have happened before an attempt is made. A shortage is one of time or memory.
enum class After {
  kAnything,
  kShortage,  ///< Of the attempt just before.
  kFault,     ///< The same.
  /// Of any snapshot. A step down must be safer than what it replaces, and a walk inside the JVM is not.
  kNoShortage,
};

struct AttemptSpec {
  Method method;
  Engine engine;
  After after;
  bool is_shallow;
  Capabilities capabilities = {};
  std::string_view note = {};  ///< For a report that it has made.
};

constexpr std::string_view kFillers =
    "the JVM pads its heap with filler arrays, which are counted too, as int[] up to JDK 17";
constexpr std::string_view kOnlyLive = "this heap cannot be scanned, so only live objects are counted";

constexpr std::array kAttempts{
    AttemptSpec{Method::kSnapshot, Engine::kSnapshot, After::kAnything, false, kAllCapabilities},
    AttemptSpec{Method::kStoppedSnapshot, Engine::kSnapshot, After::kShortage, false, kAllCapabilities},
    AttemptSpec{Method::kWalk,
                Engine::kJvmti,
                After::kNoShortage,
                false,
                {},
                "JVMTI hides what only call sites, method handles, hidden classes, loaders' own handles and "
                "some compiled frames "
                "hold, and an object that a thread is just returning, throwing or passing on, so that is not "
                "counted"},
    AttemptSpec{Method::kScan, Engine::kSnapshot, After::kAnything, true, {}, kFillers},
    AttemptSpec{Method::kGuidedScan, Engine::kSnapshot, After::kFault, true, {}, kFillers},
    AttemptSpec{Method::kMarking, Engine::kSnapshot, After::kAnything, true, {}, kOnlyLive},
    AttemptSpec{Method::kStoppedMarking, Engine::kSnapshot, After::kShortage, true, {}, kOnlyLive},
    AttemptSpec{Method::kShallowWalk, Engine::kJvmti, After::kNoShortage, true, {}, kFillers},
};

bool IsShortage(const Status& status) { return status.code() == StatusCode::kOverBudget; }

std::string BothMessages(const Status& first, const Status& last) {
  return first.ok() || first.message() == last.message() ? last.message()
                                                         : first.message() + "; and " + last.message();
}

class Planner {
 public:
  Planner(const Task& task, Engines& engines, Budget& budget, Answer& answer)
      : task_(task), engines_(engines), budget_(budget), answer_(answer) {}

  void Run() {
    for (const AttemptSpec& spec : kAttempts) {
      if (IsDue(spec)) Make(spec);
    }
    if (made_by_ == nullptr) {
      if (!has_tried_shallow_) ThrowIfFailed(first_);
      if (!IsShortage(last_)) ThrowIfFailed(last_);
      throw Failure(StatusCode::kOverBudget, "no report: {}", BothMessages(first_, last_));
    }
    Finish(*made_by_);
  }

 private:
  bool IsDue(const AttemptSpec& spec) const {
    const bool follows = spec.after == After::kShortage ? IsShortage(last_)
                         : spec.after == After::kFault
                             ? !last_.ok() && !IsShortage(last_)
                             : spec.after == After::kAnything || !has_snapshot_been_short_;
    // Once there are findings, only a stopped JVM can give better ones.
    const bool may_add =
        !best_.findings || (spec.method == Method::kStoppedSnapshot && LacksAnswer(*best_.findings));
    return follows && may_add && (spec.is_shallow || !task_.request.shallow) &&
           spec.capabilities.Cover(NeedsOf(task_.request.command)) && engines_.Offers(spec.method, task_);
  }

  bool LacksAnswer(const Findings& findings) const {
    if (WantsSuspects(task_)) return !findings.census.suspects;
    // The account is an answer by itself, and a dump may be under way.
    return !findings.missing.empty() && task_.request.command != Command::kMemory && !task_.dump;
  }

  Task TaskFor(const AttemptSpec& spec) {
    Task task = task_;
    // A dump is written once, since part of it may have gone down a pipe.
    if (!spec.capabilities.Cover(NeedsOf(Command::kDump)) || best_.findings) task.dump.reset();
    task.only_essentials = spec.method == Method::kStoppedSnapshot && WantsSuspects(task);
    if (!spec.is_shallow) return task;
    if (!std::exchange(has_tried_shallow_, true)) budget_.AllowLastStep();
    LimitRows(task, budget_);
    task.request.shallow = true;
    task.wants_suspects = false;
    task.about_objects = AboutObjects::kNone;
    return task;
  }

  void Make(const AttemptSpec& spec) {
    const Task task = TaskFor(spec);
    Result<Attempt> result = GuardedResult([&] { return engines_.Try(spec.method, task, best_.findings); });
    Attempt attempt = result.ok() ? std::move(*result) : Attempt{std::nullopt, result.status()};
    budget_.CheckCancelled();
    last_ = attempt.status;
    if (last_.code() == StatusCode::kUnknownClass) ThrowIfFailed(last_);
    if (!spec.is_shallow)
      first_ = IsShortage(first_) ? Status(last_.code(), BothMessages(first_, last_)) : last_;
    if (spec.engine == Engine::kSnapshot) {
      has_snapshot_been_short_ = has_snapshot_been_short_ || IsShortage(last_);
      if (!attempt.findings && !IsShortage(last_) && spec.method != Method::kScan && fault_.empty())
        fault_ = last_.message();
    }
    if (attempt.findings && (!best_.findings || !LacksAnswer(*attempt.findings))) {
      if (best_.findings) attempt.findings->dump = best_.findings->dump;
      best_ = std::move(attempt);
      made_by_ = &spec;
    } else {
      best_.status = first_;
    }
  }

  void Finish(const AttemptSpec& spec) {
    Report& report = answer_.report;
    Findings& findings = best_.findings.value();
    if (!fault_.empty()) report.warnings.push_back("the snapshot engine failed: " + fault_);
    if (!spec.note.empty()) findings.notes.emplace_back(spec.note);
    report.shallow = spec.is_shallow;
    if (spec.is_shallow && !task_.request.shallow) {
      report.complete = false;
      report.warnings.push_back(
          "this is a shallow histogram, with garbage counted and no retained sizes or referrers: " +
          first_.message());
    } else if (task_.dump && !spec.capabilities.Cover(NeedsOf(Command::kDump))) {
      report.warnings.emplace_back("a dump needs the snapshot engine");
    }
    Adopt(std::move(best_), spec.engine, budget_, answer_);
  }

  const Task& task_;
  Engines& engines_;
  Budget& budget_;
  Answer& answer_;
  Attempt best_;
  const AttemptSpec* made_by_ = nullptr;
  Status first_;  // Why there is no full report.
  Status last_;
  std::string fault_;
  bool has_snapshot_been_short_ = false;
  bool has_tried_shallow_ = false;
};

}  // namespace

void RunAttempts(const Task& task, Engines& engines, Budget& budget, Answer& answer) {
  Planner(task, engines, budget, answer).Run();
}

}  // namespace heapcensus
