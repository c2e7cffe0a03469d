#include "steps/analyse.h"

#include <algorithm>
#include <array>
#include <mutex>

#include "analysis/objects/own_code.h"
#include "analysis/objects/secrets.h"
#include "base/failure.h"
#include "request/grammar.h"
#include "steps/steps.h"

namespace heapcensus {
namespace {

// Up to here, the exact tree is worth its time, and a glance at the largest suspect is not.
constexpr std::uint64_t kSmallHeapObjects = 1'000'000;

using StepList = std::vector<const Step*>;

class Analysis {
 public:
  Analysis(LiveHeap& live, const Task& task, Host& host, std::vector<Node> subjects)
      : live_(live),
        task_(task),
        request_(task.request),
        host_(host),
        subjects_(std::move(subjects)),
        origins_(task, subjects_, live.marks),
        table_(task, live.classes, live.marks.by_class) {
    live.tracked = origins_.Nodes();
    if (task.about_objects == AboutObjects::kClass && live.Described(subjects_.at(0)) != LiveHeap::kNoClass)
      table_.AskAbout(live.Described(subjects_[0]));
    for (const Step& step : Steps()) {
      const bool is_wanted =
          step.is_wanted != nullptr ? step.is_wanted(task, table_) : step.command == request_.command;
      if (is_wanted && !request_.shallow && live.capabilities.Cover(step.needs)) to_do_.push_back(&step);
    }
  }
  Analysis(Analysis&&) = delete;
  ~Analysis() { live_.secrets = nullptr; }

  void Run() {
    const bool wants_values = request_.values && std::ranges::any_of(to_do_, &Step::can_show_values);
    found_.census.has_values = wants_values && live_.capabilities.values;
    if (wants_values && !live_.capabilities.values)
      found_.notes.emplace_back(
          "no values are shown: neither the jvmti engine nor a dump without values has any");
    found_.census.tracking = origins_.State();
    Publish();
    if (to_do_.empty()) return;
    StepList steps = to_do_;
    if (!live_.own_code) live_.own_code = OwnCodeOf(live_, request_.own, task_.main);
    const auto give_up_garbage = [&] {
      host_.Marked(live_.marks.live,
                   (task_.dump && task_.dump->has_values) || std::ranges::any_of(steps, &Step::reads_arrays));
    };
    // Owners take a while, and the rest next to nothing.
    const bool has_owners =
        std::ranges::count(steps, &NativeOwnersStep, &Step::run) > 0 && !task_.only_essentials;
    if (!has_owners) RunFirst(steps), give_up_garbage();
    if (found_.census.has_values && !request_.secrets && live_.secrets == nullptr)
      live_.secrets = &secrets_.emplace(live_);
    origins_.Calibrate(live_);
    const bool has_largest = GlanceAtLargestSuspect();
    if (has_owners) RunFirst(steps), give_up_garbage();
    const auto is_spared = [&](const Step* step) {
      return step->is_extra || (step->run == SuspectsStep && has_largest);
    };
    const bool has_spared = task_.only_essentials && std::erase_if(steps, is_spared) > 0;
    grouping_ = ChooseGrouping();
    RunInLanes(steps);
    ThrowIfFailed(refusal_);
    if (has_spared) throw Failure(StatusCode::kOverBudget, "they would have made the pause longer");
  }

 private:
  bool IsToDo(Command command) const { return std::ranges::count(to_do_, command, &Step::command) > 0; }

  StepInput InputFor(LiveHeap& live) {
    const std::lock_guard lock(mutex_);
    return {live,
            task_,
            host_,
            origins_,
            subjects_,
            table_,
            table_.Chosen(),
            grouping_,
            found_.census.has_values};
  }

  /// A report on a heap that is filling up may be cut off at any time, so the main finding comes first.
  bool GlanceAtLargestSuspect() {
    if (!(task_.only_essentials || task_.is_alarm) || live_.total.count <= kSmallHeapObjects ||
        !IsToDo(Command::kSuspects) ||
        SuspectsMemory(live_.marks, Grouping::kByLandmarks) > host_.SpareBytes())
      return false;
    const std::optional<SuspectFacts> largest = FindLargestSuspect(live_);
    if (!largest) return false;
    SettingSuspects(InputFor(live_), {*largest})(found_);
    Publish();
    return true;
  }

  Grouping ChooseGrouping() {
    const bool pays =
        IsToDo(Command::kTree) ||
        (IsToDo(Command::kSuspects) &&
         (live_.total.count <= kSmallHeapObjects || (IsDrawn(FormatOf(request_)) && !task_.only_essentials)));
    return pays && SuspectsMemory(live_.marks, Grouping::kByDominators) <= host_.SpareBytes() / 2
               ? Grouping::kByDominators
               : Grouping::kByLandmarks;
  }

  /// Retained sizes run on one thread, so where there is room the other steps run beside them, unless they
  /// must wait for the rows that those sizes choose.
  void RunInLanes(const StepList& steps) {
    std::array<StepList, 2> lanes;
    std::array<std::uint64_t, 2> bytes{};
    for (const Step* step : steps) {
      const bool waits =
          request_.sort == Sort::kRetained && (step->run == ReferrersStep || step->run == ReachableStep);
      const std::size_t lane = step->run == RetainedStep || waits ? 1 : 0;
      lanes.at(lane).push_back(step);
      bytes.at(lane) = std::max(bytes.at(lane), step->memory(live_.marks, grouping_));
    }
    // A JVM that runs needs room for the pages that it changes.
    const std::uint64_t room = host_.SpareBytes() / 4 * (host_.JvmWaits() ? 3 : 2);
    if (host_.Threads() < 2 || lanes[0].empty() || lanes[1].empty() || bytes[0] + bytes[1] > room) {
      for (const Step* step : steps) {
        if (HasRoomFor(*step)) RunStep(live_, *step);
      }
      return;
    }
    host_.Parallel(2, [&](WorkerId worker) {
      const std::unique_ptr<LiveHeap> own = worker.index == 0 ? nullptr : live_.ForThread(worker.reader);
      for (const Step* step : lanes.at(worker.index)) RunStep(own ? *own : live_, *step);
    });
  }

  /// Takes the steps that read garbage out of the list, and runs them.
  void RunFirst(StepList& steps) {
    std::erase_if(steps, [&](const Step* step) {
      if (!step->reads_garbage || (step->is_extra && task_.only_essentials)) return false;
      if (HasRoomFor(*step)) RunStep(live_, *step);
      return true;
    });
  }

  bool HasRoomFor(const Step& step) {
    const std::uint64_t bytes = step.memory(live_.marks, grouping_);
    if (2 * bytes > host_.SpareBytes()) live_.DropCaches();
    const Status room = Guarded([&] { host_.RequireMemory(bytes, step.activity); });
    if (refusal_.ok() && !step.result.empty()) refusal_ = room;
    return room.ok();
  }

  void RunStep(LiveHeap& live, const Step& step) {
    const Update update = step.run(InputFor(live));
    const std::lock_guard lock(mutex_);
    update(found_);
    std::erase(to_do_, &step);
    Publish();
  }

  void Publish() {
    Findings findings = table_.CurrentFindings(found_);
    for (std::string& warning : origins_.Warnings(findings.census))
      findings.warnings.push_back(std::move(warning));
    for (const Step* step : to_do_)
      findings.missing.emplace_back(
          step->run == SuspectsStep && found_.census.suspects ? "any smaller suspects" : step->result);
    std::erase(findings.missing, "");
    host_.Publish(findings);
  }

  LiveHeap& live_;
  const Task& task_;
  const Request& request_;
  Host& host_;
  std::vector<Node> subjects_;
  Origins origins_;
  std::optional<Secrets> secrets_;
  Grouping grouping_ = Grouping::kByLandmarks;
  Status refusal_;
  std::mutex mutex_;  // For the rest.
  ClassTable table_;
  StepList to_do_;
  Findings found_;  // All but the table.
};

}  // namespace

void Analyse(LiveHeap& live, const Task& task, Host& host, std::vector<Node> subjects) {
  Analysis(live, task, host, std::move(subjects)).Run();
}

}  // namespace heapcensus
