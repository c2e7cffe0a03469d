#include "base/failure.h"
#include "base/mapped_memory.h"
#include "census/jvm_engines.h"
#include "engines/snapshot/jobs.h"

namespace heapcensus {
namespace {

// On a quick machine. On a slow one, the pause is ended at maxpause.
constexpr Millis kWorkPerObject{60e-6};
constexpr std::uint64_t kUsualObjectBytes = 40;

double GiB(std::uint64_t bytes) { return static_cast<double>(bytes) / 0x1p30; }

Attempt Noted(Attempt attempt, std::string_view note) {
  if (attempt.findings) attempt.findings->notes.emplace_back(note);
  return attempt;
}

}  // namespace

Attempt JvmEngines::Snapshot(const Task& task) {
  // A dump cannot start again, so it does not start where a few collections would end it.
  if (task.dump && !has_shared_heap() && Offers(Method::kStoppedSnapshot, task) &&
      kWorkPerObject * static_cast<double>(Cost().heap_used_bytes) / kUsualObjectBytes < budget_.pause_left())
    budget_.RequireMemory(Cost().heap_used_bytes / 3, "a dump while the application runs");
  constexpr Millis kWorthShortening{25};
  constexpr Millis kLongFork{50};
  const auto take = [&] {
    return Run(snapshot::AnalysisJob(task, subjects_, budget_),
               task.request.shallow ? "even a shallow histogram" : "a snapshot");
  };
  Attempt attempt = take();
  const hotspot::ZHeap* zgc = abilities_.survey.plan.value().spaces.zgc();
  if (zgc == nullptr) {
    const snapshot::ForkCost fork = Cost();
    return jvm_ && fork.small_pages_pause > kLongFork && budget_.paused() > kLongFork
               ? Noted(
                     std::move(attempt),
                     "the fork made the pause long, since the heap has small pages. "
                     "-XX:+UseTransparentHugePages "
                     "makes a fork about ten times as quick, where the kernel's setting is madvise or always")
               : attempt;
  }
  // Between marking and clearing references, ZGC has softly held objects that it no longer keeps whole.
  const StatusCode code = attempt.status.code();
  if (!attempt.findings && (code == StatusCode::kInternal || code == StatusCode::kUnavailable))
    attempt = take();
  return jvm_ && zgc->is_generational() && !abilities_.survey.is_newer_than_known &&
                 Cost().copy_pause > kWorthShortening
             ? Noted(std::move(attempt),
                     "launching the JVM with the agent's option privateheap would have made this pause much "
                     "shorter")
             : attempt;
}

// A stopped JVM copies no pages, so this needs only the analysis's own memory, and a small reserve.
Attempt JvmEngines::StoppedSnapshot(const Task& task, const std::optional<Findings>& so_far) {
  constexpr Millis kMarkingPerGiB{300};

  const snapshot::Job job = snapshot::AnalysisJob(task, subjects_, budget_);
  const std::uint64_t used = Cost().heap_used_bytes;
  if (has_shared_heap()) {
    return Noted(
        RunStopped(job, kMarkingPerGiB * GiB(used), "reading ZGC's heap with the application stopped"),
        "the application was stopped for the whole analysis, because there is no room for a copy of ZGC's "
        "heap");
  }
  const std::uint64_t objects = so_far ? so_far->census.totals.count : used / kUsualObjectBytes;
  // The compilers leave much in malloc's free lists.
  ReturnFreedMemory();
  return Noted(RunStopped(job, kWorkPerObject * static_cast<double>(objects),
                          "an analysis with the application stopped"),
               fmt::format("the application was stopped until the {}, because the container has no room "
                           "for the pages that it would have changed meanwhile",
                           WantsSuspects(task) ? "suspects were found" : "answer was ready"));
}

Attempt JvmEngines::Scan(const Task& task) {
  // With too little memory for what a running JVM copies on write, a scan may keep it stopped for this long.
  constexpr Millis kLongestStop{500};
  constexpr Millis kScanPerGiB{600};
  constexpr std::string_view kWhat = "even a shallow histogram";
  const snapshot::Job job = snapshot::ScanJob(task, false, budget_);
  const snapshot::ForkCost fork = Cost();
  const Millis work = kScanPerGiB * GiB(fork.heap_used_bytes);
  // A busy JVM can copy most of its young objects before the scan has passed them.
  const bool stops = jvm_ && fork.pause + work <= std::min(kLongestStop, budget_.pause_left()) &&
                     fork.memory_bytes + fork.heap_used_bytes / 8 > budget_.memory_bytes();
  return stops ? RunStopped(job, work, kWhat) : Run(job, kWhat);
}

Attempt JvmEngines::Run(const snapshot::Job& job, std::string_view what) {
  const auto require_room = [&] {
    budget_.CheckTime();
    const FrameSearch::Cost search = search_ ? search_->Require(search_->OfSnapshot()) : FrameSearch::Cost{};
    const snapshot::ForkCost fork = Cost();
    budget_.RequirePause(search.pause + fork.pause + (jvm_ ? fork.copy_pause : Millis::zero()), what);
    budget_.RequireMemory(search.bytes + fork.memory_bytes + (jvm_ ? fork.copy_bytes : 0) +
                              (job.needs_roots ? fork.marking_bytes : 0),
                          what);
  };
  if (jvm_) return Keep(abilities_.snapshotter.value().Take(job, budget_, require_room));
  require_room();
  return Keep(run_held_(job));
}

Attempt JvmEngines::RunStopped(const snapshot::Job& job, Millis work, std::string_view what) {
  const snapshot::ForkCost fork = Cost();
  budget_.RequirePause(fork.pause + work, what);
  budget_.AssessMemory();
  const FrameSearch::Cost search = search_.value().Require(search_->OfSnapshot());
  budget_.RequireLightMemory(search.bytes + fork.memory_bytes + (job.needs_roots ? fork.marking_bytes : 0),
                             what);
  Attempt attempt;
  abilities_.snapshotter.value().WhileStopped(
      {}, budget_, [&](const snapshot::JobRunner& run) { attempt = Keep(run(job)); });
  return attempt;
}

Attempt JvmEngines::Keep(helper::Outcome outcome) {
  if (outcome.account) account_ = std::move(outcome.account);
  return std::move(outcome.attempt);
}

helper::SentAccount JvmEngines::Account(const native::Outline& outline) {
  constexpr Millis kUsualWork{100};
  constexpr std::string_view kWhat = "an account of the process";
  if (account_) return *account_;
  if (!takes_snapshots_) throw Failure(StatusCode::kUnavailable, "that needs the snapshot engine");
  const snapshot::Job job = snapshot::AccountJob(outline);
  // ZGC's heap need not be copied for it if the JVM waits.
  Status status =
      jvm_ && has_shared_heap() ? Status() : Guarded([&] { ThrowIfFailed(Run(job, kWhat).status); });
  if (!account_ && jvm_) {
    budget_.AllowLastStep();
    status = RunStopped(job, kUsualWork, kWhat).status;
  }
  if (!account_) ThrowIfFailed(status);
  return account_.value();
}

}  // namespace heapcensus
