#include "engines/snapshot/fork.h"

#include <optional>
#include <vector>

#include "base/failure.h"
#include "engines/snapshot/job.h"
#include "hotspot/backtraces.h"

namespace heapcensus::snapshot {
namespace {

int stuck_descriptor = -1;  // In the helper.

}  // namespace

void CheckFirstReference(const ReportedReference& reference) {
  if (reference.object.address == 0) hotspot::Mismatch("its heap callbacks show no addresses");

  if (reference.kind != JVMTI_HEAP_REFERENCE_THREAD)
    hotspot::Mismatch("its walk does not start with the threads");
}

Fork::Fork(const ForkTools& tools, const Job& job, std::span<const jobject> own_locals, Budget& budget)
    : tools_(tools),
      plan_(tools.survey.plan.value()),
      job_(job),

      budget_(budget),
      layout_(plan_.layout),
      roots_(tools.survey, layout_, own_locals, job.counts_optimised_away),
      shared_heap_(plan_.heap_file ? std::make_unique<SharedHeap>(plan_, budget) : nullptr),
      process_(hotspot::PrintVisitRings, Descriptors()),
      outbox_(process_.write_end()) {}

std::vector<int> Fork::Descriptors() const {
  std::vector<int> descriptors = shared_heap_ ? shared_heap_->Descriptors() : std::vector<int>();
  descriptors.insert(descriptors.end(), job_.descriptors.begin(), job_.descriptors.end());
  return descriptors;
}

bool Fork::Split() {
  if (shared_heap_) shared_heap_->CheckSize();
  ReachStage(Stage::kBeforeFork, layout_);
  hotspot::KeptFromFork kept(plan_.spaces.is_stable_at_safepoint() ? plan_.spaces.Free()
                                                                   : std::vector<Range>());
  const bool in_helper = [&] {
    const hotspot::JvmLocks::Held held(tools_.locks);
    return process_.Fork(budget_.time_left());
  }();
  if (!in_helper) {
    // A helper that is late would copy a heap that changes.
    const Status copied = shared_heap_ ? Guarded([&] { shared_heap_->AwaitCopy(); }) : Status();
    if (!copied.ok()) process_.End();
    ThrowIfFailed(copied);
    return false;
  }
  if (const Status status = Guarded([&] { SettleIn(kept); }); !status.ok()) outbox_.End(status);
  return true;
}

void Fork::SettleIn(hotspot::KeptFromFork& kept) {
  kept.FillHoles();
  if (const hotspot::ZHeap* heap = plan_.spaces.zgc()) SettleInZgc(*heap);
  ReachStage(Stage::kForked, layout_);
  for (const Range& range : plan_.spaces.Free()) hotspot::ReleasePages(range);
  if (!job_.needs_roots) return;
  stuck_descriptor = outbox_.descriptor();
  tools_.locks.ForbidWaiting([](Address lock) { helper::Outbox::EndStuck(stuck_descriptor, lock); });
  tools_.walker.ShowAll(plan_.library);
}

void Fork::SettleInZgc(const hotspot::ZHeap& heap) {
  if (shared_heap_) shared_heap_->MakeOwn();
  if (hotspot::SharedMappingIn(heap.View())) hotspot::Mismatch("a part of ZGC's heap is still shared");
  hotspot::UseColours(heap, layout_.objects);
  if (shared_heap_) return;
  // The application is about to write to the pages that are free.
  Address free = heap.View().begin;
  for (const Range& page : heap.Pages()) hotspot::ReleasePages({std::exchange(free, page.end), page.begin});
  hotspot::ReleasePages({free, heap.View().end});
}

// Before the JVM's walk goes on, since that uses malloc.
void Fork::MakeAccount(const hotspot::ReportedRoot& any) {
  bool lacks_room = false;
  const auto wants_blocks = [&](std::uint64_t allocated_bytes, std::uint64_t list_bytes) {
    lacks_room = allocated_bytes >= job_.lists_blocks_from && list_bytes > budget_.memory_bytes() / 2;
    return allocated_bytes >= job_.lists_blocks_from && !lacks_room;
  };
  account_.emplace(*job_.outline, wants_blocks, [&] {
    native::JvmInsides insides =
        tools_.survey.memory_map.value().Insides(hotspot::HeapReader(layout_, {&any, 1}));
    hotspot::RingOfThread(0).count = 0;  // Its visits point into a reader that is gone.
    return insides;
  });
  outbox_.Send(helper::SentAccount{
      account_->process,
      !account_->malloc_note.empty()
          ? "malloc's memory is among what is unexplained, and its owners are unknown: " +
                account_->malloc_note
      : lacks_room
          ? "the owners of malloc's memory are unknown, since there is no room for a list of its blocks"
          : ""});
}

jint Fork::InHelper(const ReportedReference& reference) noexcept {
  if (job_.outline != nullptr && !account_) {
    if (const Status status = Guarded([&] { MakeAccount(reference.object); }); !status.ok())
      outbox_.End(status);
  }
  if (!job_.needs_roots) RunJob({&reference.object, 1});
  std::optional<jint> visit;
  if (const Status status = Guarded([&] { visit = roots_.Take(reference); }); !status.ok())
    outbox_.End(status);
  if (!visit) RunJob(roots_.roots());
  return *visit;
}

void Fork::RunJob(std::span<const hotspot::ReportedRoot> roots) {
  // A fresh reader, since the JVM's barriers may have moved objects. It is never destroyed: the visit rings
  // point into it.
  std::optional<hotspot::HeapReader> heap;
  const Status status = Guarded([&] {
    heap.emplace(layout_, roots);
    if (job_.needs_roots) ReachStage(Stage::kRootsKnown, layout_);
    if (const auto& stacks = tools_.survey.stacks; stacks && job_.needs_roots)
      heap->UseBacktraces(std::bind_front(&hotspot::Backtraces::Of, hotspot::Backtraces(*heap, *stacks)));
    Snapshot snapshot{
        tools_.survey, plan_, layout_, *heap, roots_.notes(), outbox_, account_ ? &*account_ : nullptr};
    if (tools_.survey.is_newer_than_known)
      snapshot.notes.push_back(
          fmt::format("this release was not tested on JDK {}; the snapshot engine's own checks of the JVM's "
                      "layout passed",
                      tools_.survey.jdk));
    job_.run(snapshot);
  });
  if (heap && status.code() == StatusCode::kInternal) hotspot::PrintVisitRings(outbox_.descriptor());
  outbox_.End(status);
}

}  // namespace heapcensus::snapshot
