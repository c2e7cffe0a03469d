#include "findings/analyse.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "analysis/leaks/largest_suspect.h"
#include "analysis/memory_estimates.h"
#include "analysis/node_map.h"
#include "analysis/objects/largest_objects.h"
#include "base/failure.h"
#include "findings/class_table.h"
#include "findings/object_steps.h"
#include "findings/referrer_text.h"
#include "findings/route_text.h"
#include "findings/thread_sizes.h"
#include "findings/tree_text.h"
#include "findings/waste_text.h"
#include "request/grammar.h"

namespace heapcensus {
namespace {

// Up to here, the exact tree is worth its time, and a glance at the largest suspect is not.
constexpr std::uint64_t kSmallHeapObjects = 1'000'000;

constexpr std::uint64_t kHolderBytesPerClass = 4096;
constexpr std::uint64_t kDumpBufferBytes = 2 << 20;
constexpr std::uint64_t kDumpBytesPerClass = 1024;

class Analysis {
 public:
  Analysis(const HeapSource& heap, const Query& query, Host& host, std::vector<Node> subjects)
      : heap_(heap),
        query_(query),
        request_(query.request),
        host_(host),
        subjects_(std::move(subjects)),
        marks_(heap.Mark(host)),
        origins_(query, subjects_, marks_),
        table_(query, heap.Classes(), marks_.by_class),
        to_do_(Steps()) {}

  void Run() {
    const bool can_show_values = std::ranges::any_of(to_do_, [](Step step) {
      return step == Step::kSuspects || step == Step::kObjects || step == Step::kWaste;
    });
    found_.census.has_values = request_.values && can_show_values && heap_.HasValues();
    if (request_.values && can_show_values && !heap_.HasValues())
      found_.notes.emplace_back(
          "no values are shown: neither the jvmti engine nor a dump without values has any");
    found_.census.tracking = origins_.State();
    Publish();
    if (to_do_.empty()) return;
    std::vector<Step> steps = to_do_;
    const bool dumps_values = query_.dump && query_.dump->has_values;
    host_.Marked(marks_.live,
                 dumps_values ? Reads::kArrayContentsToo : SpecOf(std::ranges::max(steps, {}, [](Step step) {
                                                             return SpecOf(step).reads;
                                                           })).reads);
    const bool has_largest = GlanceAtLargestSuspect();
    const auto is_spared = [&](Step step) {
      return !SpecOf(step).is_essential || (step == Step::kSuspects && has_largest);
    };
    if (query_.only_essentials && std::erase_if(steps, is_spared) > 0)
      refusal_ = {StatusCode::kOverBudget, "they would have made the pause longer"};
    grouping_ = ChooseGrouping();
    RunInLanes(steps);
    ThrowIfFailed(refusal_);
  }

 private:
  std::unique_ptr<Passes> PassesFor(unsigned reader) const {
    std::unique_ptr<Passes> passes = heap_.PassesFor(reader, marks_, table_.classes(), host_);
    passes->live().tracked = origins_.Nodes();
    return passes;
  }

  std::vector<Step> Steps() {
    if (query_.about_objects == ObjectQuery::kClass) {
      const ClassId id = PassesFor(0)->live().Described(subjects_.at(0));
      if (id != LiveObjects::kNoClass) table_.AskAbout(id);
    }
    std::vector<Step> steps = table_.Steps();
    if (!heap_.HasValues()) std::erase(steps, Step::kNativeMemory);
    return steps;
  }

  /// A report on a heap that is filling up may be cut off at any time, so the main finding comes first.
  bool GlanceAtLargestSuspect() {
    const bool is_urgent = query_.only_essentials || query_.is_alarm;
    if (!is_urgent || marks_.total.count <= kSmallHeapObjects ||
        std::ranges::count(to_do_, Step::kSuspects) == 0 ||
        MemoryOf(Step::kNativeMemory) > host_.SpareBytes())
      return false;
    const std::unique_ptr<Passes> passes = PassesFor(0);
    const std::optional<SuspectFacts> largest = FindLargestSuspect(passes->live(), *passes);
    if (!largest) return false;
    KeepSuspects({*largest}, passes->live(), origins_, found_.census.has_values)(found_);
    Publish();
    return true;
  }

  Grouping ChooseGrouping() {
    const bool for_tree = std::ranges::count(to_do_, Step::kTree) > 0;
    if (!for_tree && std::ranges::count(to_do_, Step::kSuspects) == 0) return Grouping::kByLandmarks;
    const bool pays = for_tree || marks_.total.count <= kSmallHeapObjects ||
                      (IsDrawn(FormatOf(request_)) && !query_.only_essentials);
    return pays && EstimateSuspectsMemory(marks_, Grouping::kByDominators) <= host_.SpareBytes() / 2
               ? Grouping::kByDominators
               : Grouping::kByLandmarks;
  }

  std::uint64_t MemoryOf(Step step) const {
    const std::uint64_t few_paths = EstimateSuspectsMemory(marks_, Grouping::kByLandmarks);
    switch (step) {
      case Step::kTree:
      case Step::kSuspects:
        return EstimateSuspectsMemory(marks_, grouping_);
      case Step::kPaths:
        return EstimateDominatorsMemory(marks_) + EstimatePathsMemory(marks_);
      case Step::kLoaders:
        return std::max(EstimateRetainedMemory(marks_), few_paths);
      case Step::kObjects:
      case Step::kThreadSizes:
        return EstimateDominatorsMemory(marks_) + few_paths;
      case Step::kLargestInstances:
      case Step::kSubjectSizes:
        return EstimateDominatorsMemory(marks_);
      case Step::kClassHolders:
        return marks_.by_class.size() * kHolderBytesPerClass;
      case Step::kGroups:
      case Step::kRetained:
        return EstimateRetainedMemory(marks_);
      case Step::kReferrers:
        return EstimateReferrersMemory(marks_);
      case Step::kWaste:
        return few_paths + marks_.by_class.size() * kDumpBytesPerClass;
      case Step::kSites:
        return kDumpBufferBytes;
      case Step::kReachable:
        return marks_.live.ResidentBytes();
      case Step::kDump:
        return kDumpBufferBytes + marks_.by_class.size() * kDumpBytesPerClass;
      default:
        return few_paths;
    }
  }

  /// Retained sizes run on one thread, so where there is room the other steps run beside them, unless they
  /// must wait for the rows that those sizes choose.
  void RunInLanes(const std::vector<Step>& steps) {
    std::array<std::vector<Step>, 2> lanes;
    std::array<std::uint64_t, 2> bytes{};
    for (const Step step : steps) {
      const bool waits =
          request_.sort == Sort::kRetained && (step == Step::kReferrers || step == Step::kReachable);
      const std::size_t lane = step == Step::kRetained || waits ? 1 : 0;
      lanes.at(lane).push_back(step);
      bytes.at(lane) = std::max(bytes.at(lane), MemoryOf(step));
    }
    if (host_.Threads() < 2 || lanes[0].empty() || lanes[1].empty() ||
        bytes[0] + bytes[1] > host_.SpareBytes() / 2) {
      for (const Step step : steps) RunStep(0, step, true);
      return;
    }
    host_.Parallel(2, [&](Supervisor::Hand hand) {
      for (const Step step : lanes.at(hand.index)) RunStep(hand.reader, step, false);
    });
  }

  void RunStep(unsigned reader, Step step, bool check_memory) {
    if (check_memory) {
      const Status room = Guarded([&] { host_.RequireMemory(MemoryOf(step), SpecOf(step).activity); });
      if (refusal_.ok() && !SpecOf(step).result.empty()) refusal_ = room;
      if (!room.ok()) return;
    }
    const Keeper keep = Find(*PassesFor(reader), step);
    const std::lock_guard lock(mutex_);
    keep(found_);
    std::erase(to_do_, step);
    Publish();
  }

  Keeper Find(Passes& passes, Step step) {
    std::unique_lock lock(mutex_);
    const std::vector<bool> subject = table_.Subject();
    const std::string subject_name = table_.SubjectName();
    const std::vector<ClassId> shown = table_.Shown();
    lock.unlock();
    LiveObjects& live = passes.live();
    switch (step) {
      case Step::kSuspects:
        return FindSuspects(passes);
      case Step::kPaths:
        return KeepPaths(live, passes.RoutesToInstances(subject, request_.top), subject_name, origins_);
      case Step::kSites:
        return [sites = origins_.OfHeap(live)](Findings& findings) { findings.census.sites = sites; };
      case Step::kLoaders: {
        LoaderTable loaders(live);
        return KeepLoaders(live, passes, loaders, passes.RetainedBy(loaders), request_.top);
      }
      case Step::kSubjectSizes:
        return FindSubjectSizes(passes);
      case Step::kSubjectPaths:
        return KeepSubjectPaths(live, passes, subjects_);
      case Step::kObjects:
        return KeepObjects(passes, subject, request_, origins_, found_.census.has_values);
      case Step::kTree:
        return FindTree(passes, subject, subject_name);
      case Step::kThreadSizes:
        return [threads = FindThreadSizes(passes, ObjectsListed(request_))](Findings& findings) {
          findings.threads = threads;
        };
      case Step::kWaste:
        return KeepWaste(live, passes, request_,
                         {host_.SpareBytes(), heap_.HasValues(), found_.census.has_values});
      case Step::kGroups: {
        ClassGrouping groups = table_.Grouping();
        return [this, bytes = passes.RetainedBy(groups)](Findings& /*findings*/) {
          table_.SetRetainedOfGroups(bytes);
        };
      }
      case Step::kLargestInstances:
        return
            [this, bytes = LargestOfEachClass(passes)](Findings& /*findings*/) { table_.SetLargest(bytes); };
      case Step::kClassHolders:
        return [this, holders = HoldersOfClasses(passes)](Findings& /*findings*/) {
          table_.SetHolders(holders);
        };
      case Step::kRetained:
        return FindRetained(passes);
      case Step::kReferrers: {
        const bool weighs = MemoryOf(step) + EstimateWeightsMemory(marks_) <= host_.SpareBytes() * 3 / 4;
        return [this, referrers = ReferrersOf(passes.Referrers(subject, request_.depth, weighs), live.classes,
                                              request_.top)](Findings& /*findings*/) {
          table_.SetReferrers(referrers);
        };
      }
      case Step::kReachable: {
        std::vector<std::uint64_t> reachable(live.classes.size());
        for (const ClassId id : shown) reachable[id] = passes.Reachable(id);
        return [this, reachable](Findings& /*findings*/) { table_.SetReachable(reachable); };
      }
      case Step::kDump:
        return [bytes = query_.dump->write(passes)](Findings& findings) { findings.dump_bytes = bytes; };
      case Step::kNativeMemory:
        break;
    }
    return KeepNativeMemory(live, passes, request_);
  }

  SuspectLimits Limits() {
    constexpr std::uint64_t kBytesPerGroup = 128;
    const std::uint64_t spare = host_.SpareBytes();
    SuspectLimits limits;
    limits.share = request_.share_percent / 100;
    if (spare < 2 * MemoryOf(Step::kSuspects)) limits.skeleton.joints /= 2;
    limits.tree.groups =
        static_cast<std::uint32_t>(std::clamp<std::uint64_t>(spare / 4 / kBytesPerGroup, 1 << 14, 1 << 19));
    return limits;
  }

  Keeper FindSuspects(Passes& passes) {
    const SuspectsFound found = passes.Suspects(grouping_, Limits());
    return [this, suspects = KeepSuspects(found.suspects, passes.live(), origins_, found_.census.has_values),
            retainers = RetainersOf(found.tree, passes.live().labels, false)](Findings& findings) {
      suspects(findings);
      if (!findings.census.retainers) findings.census.retainers = retainers;
      findings.census.suspect_percent = request_.share_percent;
      if (FormatOf(request_) != Format::kText) NoteCoarseTree(findings);
    };
  }

  Keeper FindTree(Passes& passes, const std::vector<bool>& subject, const std::string& subject_name) {
    SuspectLimits limits = Limits();
    limits.only_tree = true;
    const RetainerTree tree = passes.Suspects(grouping_, limits).tree;
    std::set<std::string> names;
    for (ClassId id = 0; id < subject.size(); ++id) {
      if (subject[id]) names.insert(table_.classes()[id].name);
    }
    const bool is_read = !IsDrawn(FormatOf(request_));
    Retainer top = request_.classes.empty()
                       ? RetainersOf(tree, passes.live().labels, is_read)
                       : RetainersBelow(tree, passes.live().labels, names, subject_name, is_read);
    if (is_read) Prune(top, request_.depth, request_.top);
    return [this, top](Findings& findings) {
      findings.census.retainers = top;
      NoteCoarseTree(findings);
    };
  }

  void NoteCoarseTree(Findings& findings) const {
    if (grouping_ == Grouping::kByDominators) return;
    findings.notes.emplace_back(
        "in the tree of retainers, an object with several referrers stands under the nearest large object "
        "that retains it, so a small node may retain more than it shows");
  }

  /// The sizes of fields come with those of classes, for a report that may be compared with another.
  Keeper FindRetained(Passes& passes) {
    constexpr std::uint64_t kFieldsBytes = 12 << 20;
    std::optional<FieldGroups> fields;
    if (table_.is_for_comparing() && MemoryOf(Step::kRetained) + kFieldsBytes <= host_.SpareBytes())
      fields.emplace(passes.live());
    Groups classes(static_cast<ClassId>(table_.classes().size()));
    std::vector<std::uint64_t> bytes = passes.RetainedBy(fields ? *fields : classes);
    bytes.resize(classes.count);
    return
        [this, bytes, keep = KeepFields(fields ? fields->Finish(passes) : std::nullopt)](Findings& findings) {
          table_.SetRetained(bytes);
          keep(findings);
        };
  }

  Keeper FindSubjectSizes(Passes& passes) const {
    NodeMap<std::optional<std::uint64_t>> sizes;
    for (const Node node : subjects_) sizes[node] = std::nullopt;
    if (!subjects_.empty()) {
      passes.ForEachRetained([&](Node node, Node /*dominator*/, std::uint64_t bytes) {
        if (auto* wanted = sizes.Find(node)) *wanted = bytes;
        return false;
      });
    }
    std::vector<SubjectFinding> found;
    found.reserve(subjects_.size());
    for (const Node node : subjects_) found.push_back({sizes[node], std::nullopt});
    return [found](Findings& findings) { findings.subjects = found; };
  }

  void Publish() {
    Findings findings = table_.CurrentFindings(found_);
    for (const Step step : to_do_)
      findings.missing.emplace_back(step == Step::kSuspects && found_.census.suspects ? "any smaller suspects"
                                                                                      : SpecOf(step).result);
    std::erase(findings.missing, "");
    host_.Publish(findings);
  }

  const HeapSource& heap_;
  const Query& query_;
  const Request& request_;
  Host& host_;
  std::vector<Node> subjects_;
  const Marks marks_;
  const Origins origins_;
  Grouping grouping_ = Grouping::kByLandmarks;
  Status refusal_;

  std::mutex mutex_;  // For the rest.
  ClassTable table_;
  std::vector<Step> to_do_;
  Findings found_;  // All but the table.
};

}  // namespace

void Analyse(const HeapSource& heap, const Query& query, Host& host, std::vector<Node> subjects) {
  Analysis(heap, query, host, std::move(subjects)).Run();
}

}  // namespace heapcensus
