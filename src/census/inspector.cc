#include "census/inspector.h"

#include <fmt/format.h>

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/failure.h"
#include "base/mapped_memory.h"
#include "base/text.h"
#include "census/accounting.h"
#include "census/jvm_engines.h"
#include "census/rebuild_guard.h"
#include "engines/snapshot/jobs.h"
#include "engines/walk/live_instances.h"
#include "hotspot/collection_block.h"
#include "jvmti/jvm_facts.h"
#include "jvmti/suspension.h"
#include "jvmti/thread_dump.h"
#include "request/grammar.h"
#include "system/host.h"
#include "system/proc_file.h"

namespace heapcensus {
namespace {

// Of the memory for an answer, where the heap's figures need some too.
constexpr double kShareOfThreads = 0.5;

thread_local bool is_running_task = false;

struct RunningTask {
  RunningTask() { is_running_task = true; }
  RunningTask(RunningTask&&) = delete;
  ~RunningTask() { is_running_task = false; }
};

std::string Collect(Jvm jvm) {
  const OwnedEnv env = NewEnv(jvm.vm);
  const HeapUsage before = ReadHeapUsage(jvm, *env);
  const Clock::time_point start = Clock::now();
  Check(env->ForceGarbageCollection(), "ForceGarbageCollection");
  return fmt::format("The collection took {}. The heap in use went from {} to {}.",
                     ReadableTime(Since(start)), ReadableBytes(before.used_bytes),
                     ReadableBytes(ReadHeapUsage(jvm, *env).used_bytes));
}

/// Asking the JVM about its heap means waiting for any collection, so its own tables are read where possible.
Memory MemoryOf(Jvm jvm, const Abilities& abilities) {
  Memory memory{std::nullopt, std::nullopt, abilities.survey.gauges.MetaspaceBytes(),
                SumOfKey(ReadKernelFile("/proc/self/status"), "VmRSS"), Container().LimitBytes()};
  if (const auto& plan = abilities.survey.plan) {
    memory.heap_used_bytes = plan->spaces.UsedBytes();
    memory.heap_limit_bytes = plan->most_heap_bytes;
  } else if (const auto heap = GuardedResult([&] { return ReadHeapUsage(jvm, abilities.walker.env()); });
             heap.ok()) {
    memory.heap_used_bytes = heap->used_bytes;
    memory.heap_limit_bytes = heap->max_bytes;
  }
  return memory;
}

/// Whatever fails, the rest is still worth having.
void TryPart(Report& report, std::string_view subject_and_verb, const std::function<void()>& make) {
  const Status status = Guarded(make);
  if (status.ok()) return;
  report.complete = false;
  report.warnings.push_back(fmt::format("{} missing: {}", subject_and_verb, status.message()));
}

}  // namespace

Inspector& Inspector::Of(JavaVM& vm) {
  static auto* const inspector = new Inspector(vm);
  return *inspector;
}

Inspector::Inspector(JavaVM& vm) : vm_(vm), identity_(ReadJvmIdentity(*NewEnv(vm))) { AllowDeepThreads(); }

bool Inspector::IsRunningTask() { return is_running_task; }

Report Inspector::BareReport(Command command, Trigger trigger) const {
  Report report;
  report.command = command;
  report.trigger = trigger;
  report.has_census = false;
  report.time = IsoTimeNow();
  report.jvm = identity_;
  return report;
}

std::shared_ptr<Abilities> Inspector::Survey() {
  std::unique_lock lock(abilities_mutex_);
  // A survey can fail for a passing reason, such as a lack of descriptors, so only a success is kept.
  if (abilities_) return abilities_;
  lock.unlock();
  auto surveyed = std::make_shared<Abilities>(vm_);
  lock.lock();
  if (!abilities_ && surveyed->survey.plan) abilities_ = surveyed;
  const std::shared_ptr<Abilities> kept = abilities_;
  lock.unlock();
  return kept ? kept : surveyed;
}

void Inspector::Prepare(bool for_stopping) {
  if (for_stopping) Survey()->walker.TagOldestThreads(AttachedJvm(vm_).jni);
  SmallArray();
}

jarray Inspector::SmallArray() {
  JNIEnv& jni = AttachedJvm(vm_).jni;
  if (small_array_ != nullptr || ReadHeapUsage({vm_, jni}, *NewEnv(vm_)).is_nearly_full())
    return small_array_;
  const LocalFrame frame(jni);
  jbyteArray array = jni.NewByteArray(1);
  CheckJni(jni, "NewByteArray");
  small_array_ = static_cast<jarray>(jni.NewGlobalRef(array));
  CheckJni(jni, "NewGlobalRef");
  return small_array_;
}

Answer Inspector::Run(const Task& task, const Cancellation& cancellation) {
  const Request& request = task.request;
  if (task.subjects.empty()) Validate(request);  // Subjects take the place of class=.
  Answer answer;
  Report& report = answer.report;
  if (request.command == Command::kHelp) {
    report.command = request.command;
    report.trigger = task.trigger;
    report.help = HelpText();
    return answer;
  }
  if (SpecOf(request.command).kind == CommandKind::kAgent) {
    throw Failure(StatusCode::kBadRequest, "{} steers the agent, and is no census; send it to the agent",
                  SpecOf(request.command).name);
  }
  const std::lock_guard its_turn(turn());
  const RunningTask mark;
  Budget budget(request, Container(), cancellation);
  budget.CheckCancelled();
  const Jvm jvm = AttachedJvm(vm_);
  report = BareReport(request.command, task.trigger);
  const bool counts = CountsHeap(request);
  const auto dump = [&] {
    DumpThreads(jvm, static_cast<jthread>(task.failing_thread), counts ? kShareOfThreads : 1, budget, report);
  };
  const auto count = [&] { CountHeap(jvm, task, budget, answer); };
  if (task.adds_threads) {
    TryPart(report, "the thread dump is", dump);
    if (counts) TryPart(report, "the heap's figures are", count);
  } else if (counts) {
    count();
  } else if (request.command == Command::kThreads) {
    dump();
  } else {
    report.message = Collect(jvm);
  }
  FinishReport(budget, report);
  return answer;
}

void Inspector::CountHeap(Jvm jvm, Task task, Budget& budget, Answer& answer) {
  const std::shared_ptr<Abilities> abilities = Survey();
  const hotspot::Survey& survey = abilities->survey;
  const Request& request = task.request;
  Report& report = answer.report;
  report.jvm.collector = NameOf(survey.collector);
  report.memory = MemoryOf(jvm, *abilities);
  task.main = identity_.main;
  Accounting accounting(*abilities, task, report);
  LimitRows(task, budget);
  const bool only_dumps = request.command == Command::kDump;
  if (only_dumps && !task.dump)
    throw Failure(StatusCode::kBadRequest, "dump writes no report; send it to the agent");
  if (only_dumps && !abilities->Snapshots(request.engine)) {
    throw Failure(StatusCode::kUnavailable,
                  "a dump needs the snapshot engine{}; use jcmd PID GC.heap_dump FILE, which pauses the JVM "
                  "until it is written",
                  survey.obstacle.empty() ? "" : ", and " + survey.obstacle);
  }
  if (request.command == Command::kSites && !task.tracking)
    throw Failure(StatusCode::kBadRequest,
                  "sites needs allocations to be tracked; turn that on first with track:512k, and ask again "
                  "when the heap has grown");
  if (request.command == Command::kWaste && !abilities->Snapshots(request.engine)) {
    throw Failure(StatusCode::kUnavailable,
                  "waste needs the snapshot engine{}; write a dump with jcmd PID GC.heap_dump FILE, and run "
                  "heapcensus waste FILE",
                  survey.obstacle.empty() ? "" : ", and " + survey.obstacle);
  }

  if (!abilities->Snapshots(request.engine) && !request.shallow) {
    if (request.engine == Engine::kSnapshot)
      throw Failure(StatusCode::kUnavailable, "the snapshot engine cannot run here: {}; use engine:auto",
                    survey.obstacle);
    if (request.engine == Engine::kAuto)
      report.warnings.push_back("the snapshot engine was not used: " + survey.obstacle);
  }

  JvmEngines engines(
      jvm, *abilities, task, [this] { return SmallArray(); }, budget);
  accounting.Run(task, engines, budget, answer);
}

bool Inspector::RunWhileStopped(const Task& task, bool failing, const std::function<void(Answer)>& finish) {
  Task limited = task;
  Request& request = limited.request;
  const std::shared_ptr<Abilities> abilities = Survey();
  if (!abilities->Snapshots(request.engine)) return false;
  const RunningTask mark;
  request.max_pause = kNoTimeLimit;
  Budget budget(request, Container(), stopping());
  const Jvm jvm = AttachedJvm(vm_);
  jvmtiEnv& env = abilities->walker.env();
  Answer answer{BareReport(request.command, task.trigger), {}, {}};
  Report& report = answer.report;
  const bool counts = CountsHeap(request);
  if (counts) report.jvm.collector = NameOf(abilities->survey.collector);
  report.memory = MemoryOf(jvm, *abilities);

  limited.main = identity_.main;
  Accounting accounting(*abilities, limited, report);
  // A walk must wait for the heap's lock, which threads that go on allocating would keep for one collection
  // after another.
  LocalFrame frame(jvm.jni);
  // ZGC has no such lock, and must be let finish its cycle.
  const hotspot::CollectionBlock block(
      jvm.jni, abilities->survey.jdk,
      abilities->survey.collector == hotspot::Collector::kZgc ? nullptr : small_array_.load());
  const Suspension suspension(jvm, frame);
  FrameSearch search(jvm.jni, *abilities, budget);
  const FrameSearch::Cost searching = search.OfSnapshot();
  if (!Guarded([&] { search.Require(searching); }).ok()) return false;
  jthread self = nullptr;
  if (failing) Check(env.GetCurrentThread(&self), "GetCurrentThread");
  std::optional<ThreadStacks> stacks;
  TryPart(report, "the thread dump is", [&] { stacks.emplace(env, frame, self, budget); });
  const std::vector<jobject> handles = stacks ? stacks->Handles() : std::vector<jobject>();

  const Clock::time_point stopped = Clock::now();
  budget.Hold(searching.bytes);
  abilities->snapshotter->WhileStopped(handles, budget, [&](const snapshot::JobRunner& run) {
    // The application will allocate no more.
    const hotspot::Spaces& spaces = abilities->survey.plan->spaces;
    for (const Range& range : spaces.is_stable_at_safepoint() ? spaces.Free() : std::vector<Range>())
      hotspot::ReleasePages(range);
    ReturnFreedMemory();
    budget.SetJvmEnding();
    if (stacks)
      TryPart(report, "the thread dump is", [&] {
        helper::Outcome outcome = run(
            snapshot::ThreadsJob(*stacks, stacks->AffordDepth(counts ? kShareOfThreads : 1, budget, report)));
        ThrowIfFailed(outcome.attempt.status);
        report.threads = std::move(outcome.threads);
      });
    if (counts)
      TryPart(report, "the heap's figures are", [&] {
        budget.AssessMemory();
        LimitRows(limited, budget);
        JvmEngines engines(run, *abilities, handles.size(), budget);
        accounting.Run(limited, engines, budget, answer);
      });
    budget.SpendPause(Since(stopped));
    FinishReport(budget, report);
    finish(std::move(answer));
  });
  return true;
}

jobjectArray Inspector::InstancesOf(jclass type) {
  Request request;
  request.engine = Engine::kJvmti;
  const std::lock_guard its_turn(turn());
  const RunningTask mark;
  Budget budget(request, Container(), stopping());
  budget.CheckCancelled();
  const Jvm jvm = AttachedJvm(vm_);
  const std::shared_ptr<Abilities> abilities = Survey();
  FrameSearch search(jvm.jni, *abilities, budget);
  search.Require(search.OfWalk());
  return LiveInstances(jvm, type, budget,
                       GuardAgainstRebuilding(
                           jvm, *abilities, search, [this] { return SmallArray(); }, false, budget));
}

}  // namespace heapcensus
