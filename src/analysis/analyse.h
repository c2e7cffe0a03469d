#pragma once

#include "analysis/class_table.h"
#include "analysis/marks.h"
#include "analysis/reachable.h"
#include "analysis/referrers.h"
#include "analysis/retained.h"

namespace heapcensus {

/// Answers a question about a heap, cheapest figures first, and publishes the findings after each step.
/// The last that it publishes miss nothing, unless it throws.
template <HeapGraph Heap>
class Analysis {
 public:
  Analysis(const Heap& heap, const Question& question, Supervisor& supervisor)
      : heap_(heap),
        request_(question.request),
        supervisor_(supervisor),
        marks_(Mark(heap, supervisor)),
        table_(question, DescribeClasses(), marks_.by_class) {}

  void Run() {
    Publish();
    if (table_.CurrentFindings().missing.empty()) return;
    supervisor_.Marked(marks_.live);

    if (request_.sort == Sort::kRetained) {
      // The retained sizes choose the rows that the other steps work on.
      const Status retained = Guarded([&] { FindRetained(heap_); });
      PublishRetained();
      FindRowDetails();
      ThrowIfFailed(retained);
    } else {
      supervisor_.RunBoth([&] { FindRowDetails(); }, [&] { FindRetained(heap_.ForSecondThread()); },
                          EstimateRetainedMemory(marks_) + ReferrersMemory());
      PublishRetained();
    }
  }

 private:
  std::vector<ClassInfo> DescribeClasses() const {
    std::vector<ClassInfo> classes;
    classes.reserve(heap_.ClassCount());
    for (ClassId id = 0; id < heap_.ClassCount(); ++id) classes.push_back(heap_.Describe(id));
    return classes;
  }

  void Publish() { supervisor_.Publish(table_.CurrentFindings()); }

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
  const Request& request_;
  Supervisor& supervisor_;
  Marks marks_;
  ClassTable table_;
  std::vector<std::uint64_t> retained_;
};

}  // namespace heapcensus
