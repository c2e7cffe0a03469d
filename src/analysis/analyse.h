#pragma once

#include "analysis/classes/class_table.h"
#include "analysis/classes/reachable.h"
#include "analysis/classes/referrers.h"
#include "analysis/classes/retained.h"
#include "analysis/leaks/holders.h"
#include "analysis/traversal/marks.h"

namespace heapcensus {

/// Answers a question about a heap, cheapest figures first, and publishes the findings after each step.
/// The last that it publishes miss nothing, unless it throws.
template <HeapGraph Heap>
class Analysis {
 public:
  /// `subjects` are the nodes of the question's subjects; kNoNode for one that is gone.
  Analysis(const Heap& heap, const Query& query, Supervisor& supervisor, std::vector<Node> subjects = {})
      : heap_(heap),
        query_(query),
        request_(query.request),
        supervisor_(supervisor),
        subjects_(std::move(subjects)),
        marks_(Mark(heap, supervisor)),
        table_(query, DescribeClasses(), marks_.by_class, SubjectClass()) {}

  void Run() {
    PlanHolderSteps();
    Publish();
    if (table_.CurrentFindings().missing.empty() && steps_.empty()) return;
    supervisor_.Marked(marks_.live);
    FindClassFigures();
    for (; !steps_.empty(); Publish()) {
      if (!holders_) holders_.emplace(heap_, marks_, table_.classes(), supervisor_);
      steps_.front().run(*holders_);
      steps_.pop_front();
    }
  }

 private:
  struct Step {
    std::string name;
    std::function<void(HolderSearch<Heap>&)> run;
  };

  // More would bury the rest of the report.
  static constexpr std::uint32_t kBufferOwnersShown = 5;

  std::vector<ClassInfo> DescribeClasses() const {
    std::vector<ClassInfo> classes;
    classes.reserve(heap_.ClassCount());
    for (ClassId id = 0; id < heap_.ClassCount(); ++id) classes.push_back(heap_.Describe(id));
    return classes;
  }

  std::optional<ClassId> SubjectClass() const {
    if (query_.about_objects != ObjectQuery::kClass || subjects_.at(0) == kNoNode) return std::nullopt;
    for (ClassId id = 0; id < heap_.ClassCount(); ++id) {
      if (heap_.ClassObject(id) == subjects_[0]) return id;
    }
    return std::nullopt;
  }

  void PlanHolderSteps() {
    using Search = HolderSearch<Heap>;
    const auto add = [&](const char* name, auto run) { steps_.push_back({name, run}); };
    if (query_.about_objects == ObjectQuery::kRetained && !subjects_.empty()) {
      add("the objects' retained sizes", [this](Search& search) {
        for (const auto& bytes : search.RetainedBytesOf(subjects_))
          found_.subjects.push_back({bytes, std::nullopt});
      });
    } else if (query_.about_objects == ObjectQuery::kPath) {
      add("the objects' paths", [this](Search& search) {
        for (const Node node : subjects_) {
          const bool strong =
              node != kNoNode && marks_.live.Contains(node) && !marks_.only_soft.Contains(node);
          found_.subjects.push_back(
              {std::nullopt, strong ? std::optional(search.PathTo(node)) : std::nullopt});
        }
      });
    }
    if (request_.command == Command::kLoaders) {
      add("loaders", [this](Search& search) { found_.census.loaders = search.FindLoaders(request_.top); });
    } else if (request_.command == Command::kPaths) {
      add("paths", [this](Search& search) {
        found_.census.paths = search.FindPaths(table_.Subject(), request_.top);
        found_.census.paths->class_name = table_.SubjectName();
      });
    }
    if (request_.command != Command::kSuspects && !query_.wants_suspects) return;
    add("suspects", [this](Search& search) { search.FindSuspects(found_.census); });
    if constexpr (Search::kKnowsDirectBuffers) {
      add("direct buffers", [this](Search& search) {
        found_.census.direct_buffers = search.FindDirectBuffers(request_.top == 0 ? 0 : kBufferOwnersShown);
      });
    }
  }

  void Publish() {
    Findings findings = table_.CurrentFindings(found_);
    for (const Step& step : steps_) findings.missing.push_back(step.name);
    supervisor_.Publish(findings);
  }

  void FindClassFigures() {
    if (request_.sort == Sort::kRetained) {
      // The retained sizes choose the rows that the other steps work on.
      const Status retained = Guarded([&] { FindRetained(heap_); });
      PublishRetained();
      FindRowDetails();
      ThrowIfFailed(retained);
    } else {
      supervisor_.RunBoth([&] { FindRowDetails(); }, [&] { FindRetained(heap_.ForThread(1U)); },
                          EstimateRetainedMemory(marks_) + ReferrersMemory());
      PublishRetained();
    }
  }

  std::uint64_t ReferrersMemory() const { return EstimateReferrersMemory(marks_, heap_.SpareNodeBits()); }

  /// May run on the second thread, so it leaves the table alone.
  void FindRetained(const Heap& heap) {
    if (!table_.wants_retained()) return;
    supervisor_.RequireMemory(EstimateRetainedMemory(marks_), "finding retained sizes");
    retained_ = RetainedBytes(heap, marks_, supervisor_);
  }

  void PublishRetained() {
    if (retained_.empty()) return;
    table_.SetRetained(std::move(retained_));
    Publish();
  }

  void FindRowDetails() {
    if (table_.wants_referrers()) {
      supervisor_.RequireMemory(ReferrersMemory(), "finding referrers");
      ReferrerSearch<Heap> search(heap_, marks_, supervisor_);
      table_.SetReferrers(search.Run(table_.Subject(), table_.classes(), request_.depth, request_.top));
      Publish();
    }
    if (table_.wants_reachable()) {
      std::vector<std::uint64_t> reachable(heap_.ClassCount());
      for (const ClassId id : table_.Shown()) reachable[id] = ReachableBytes(heap_, marks_, id, supervisor_);
      table_.SetReachable(std::move(reachable));
      Publish();
    }
  }

  const Heap& heap_;
  const Query& query_;
  const Request& request_;
  Supervisor& supervisor_;
  std::vector<Node> subjects_;
  Marks marks_;
  ClassTable table_;
  std::vector<std::uint64_t> retained_;
  std::deque<Step> steps_;
  std::optional<HolderSearch<Heap>> holders_;
  Findings found_;  // By those steps.
};

}  // namespace heapcensus
