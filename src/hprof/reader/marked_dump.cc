#include "hprof/reader/marked_dump.h"

#include <numeric>

#include "analysis/live_heap_of.h"
#include "steps/steps.h"

namespace heapcensus::hprof {
namespace {

enum MarksTable : std::uint8_t { kLive, kShared, kOnlySoft, kByClass, kExamples, kLarge, kUnrooted };
enum TreeTable : std::uint8_t {
  kDominators,
  kRetained,
  kParents,
  kFirstReferrers,
  kReferrers,
  kDominated,
  kReferences
};

const Cancellation kNeverCancelled;

Budget BudgetFor(Request& request) {
  request.max_pause = kNoTimeLimit;  // Nobody is kept waiting.
  if (request.timeout == Request().timeout) request.timeout = kNoTimeLimit;
  Container container;
  container.CountMappedFilesAsFree();
  return {request, std::move(container), kNeverCancelled};
}

void SaveMarks(const DumpHeap& heap, const Marks& marks, IndexPart& part) {
  Tally unrooted;
  for (Node node = 0; node + 1 < heap.NodeLimit(); ++node) {
    if (!marks.live.Contains(node)) unrooted.Add(heap.Read(node).bytes);
  }
  part.Put(kLive, marks.live.words());
  part.Put(kShared, marks.shared.words());
  part.Put(kOnlySoft, marks.only_soft.words());
  part.Put<Tally>(kByClass, marks.by_class);
  part.Put<Node>(kExamples, marks.examples);
  part.Put<Node>(kLarge, marks.large);
  part.Put<Tally>(kUnrooted, {&unrooted, 1});
}

Marks LoadMarks(const DumpHeap& heap, const IndexPart& part) {
  Marks marks(heap.NodeLimit(), 0);
  marks.live.Assign(part.Table<std::uint64_t>(kLive));
  marks.shared.Assign(part.Table<std::uint64_t>(kShared));
  marks.only_soft.Assign(part.Table<std::uint64_t>(kOnlySoft));
  std::ranges::copy(part.Table<Tally>(kByClass), std::back_inserter(marks.by_class));
  std::ranges::copy(part.Table<Node>(kExamples), std::back_inserter(marks.examples));
  std::ranges::copy(part.Table<Node>(kLarge), std::back_inserter(marks.large));
  marks.shared_count = marks.shared.Count();
  for (const Tally& tally : marks.by_class) marks.total += tally;
  return marks;
}

void SaveDominators(LiveHeapOf<DumpHeap>& live, IndexPart& part) {
  const auto dominators = part.Allocate<std::uint32_t>(kDominators, live.NodeLimit());
  const auto retained = part.Allocate<ObjectTree::Bytes>(kRetained, live.NodeLimit());
  const auto dominated = part.Allocate<ObjectTree::Pair>(kDominated, live.marks.shared_count);
  std::size_t shared = 0;
  Dominators(live).ForEachRetained([&](Node node, Node dominator, std::uint64_t bytes) {
    dominators[node] = static_cast<std::uint32_t>(dominator);
    std::memcpy(retained[node].data(), &bytes, sizeof retained[node]);
    if (live.marks.shared.Contains(node))
      dominated[shared++] = {dominators[node], static_cast<std::uint32_t>(node)};
    return false;
  });
  std::ranges::sort(dominated);
}

void SaveReferrers(const LiveHeapOf<DumpHeap>& live, const NodeRanks& ranks, IndexPart& part) {
  Pacer pacer(live.supervisor);
  std::vector<const FieldSpec*> referents(live.classes.size());
  for (ClassId id = 0; id < referents.size(); ++id) {
    const Node example = live.marks.examples[id];
    if (example != kNoNode && live.IsA(example, "java.lang.ref.Reference"))
      referents[id] = live.FieldOf(example, "referent");
  }
  std::vector<ObjectTree::Pair> references;
  const auto for_each_edge = [&](auto visit) {
    references.clear();
    live.marks.live.ForEach([&](Node from) {
      pacer.Step();
      const DumpHeap::Object object = live.heap.Read(from);
      ForAllEdges(live.heap, object, [&](Node to, Edge edge) {
        if (edge.kind != EdgeKind::kSoft && live.marks.shared.Contains(to)) visit(from, ranks[to]);
      });
      if (referents[object.class_id] == nullptr) return;
      if (const Node referent = live.Follow(from, referents[object.class_id]); referent != kNoNode)
        references.push_back({static_cast<std::uint32_t>(referent), static_cast<std::uint32_t>(from)});
    });
  };
  // Counted two places on, and then summed, each figure is where the next object's referrers are to go.
  const auto first = part.Allocate<std::uint32_t>(kFirstReferrers, live.marks.shared_count + 2);
  std::uint64_t edges = 0;
  for_each_edge([&](Node /*from*/, std::uint32_t rank) { ++first[rank + 2], ++edges; });
  if (edges >> 32 != 0)
    throw Failure(StatusCode::kOverBudget, "referrers are limited to 2^32 references to shared objects");
  std::partial_sum(first.begin(), first.end(), first.begin());
  const auto referrers = part.Allocate<std::uint32_t>(kReferrers, edges);
  for_each_edge([&](Node from, std::uint32_t rank) {
    referrers[first[rank + 1]++] = static_cast<std::uint32_t>(from);
  });
  std::ranges::sort(references);
  part.Put<ObjectTree::Pair>(kReferences, references);
}

void SavePaths(const LiveHeapOf<DumpHeap>& live, IndexPart& part) {
  const ShortestPaths paths(live);
  const auto parents = part.Allocate<std::uint32_t>(kParents, live.marks.shared_count);
  std::size_t rank = 0;
  live.marks.shared.ForEach(
      [&](Node node) { parents[rank++] = static_cast<std::uint32_t>(paths.ParentOf(node).node); });
}

}  // namespace

Reading::Reading(Dump& dump, Request request, std::function<void()> on_poll) : budget(BudgetFor(request)) {
  constexpr std::uint64_t kLittleHeadroom = 64 << 20;
  budget.SetJvmStopped(!dump.is_beside_jvm);
  host.emplace(budget, gauge, budget.Threads(), [this, &dump, on_poll = std::move(on_poll)] {
    on_poll();
    if (budget.SpareHeadroomBytes() < kLittleHeadroom) dump.index.Flush();
  });
}

MarkedDump::MarkedDump(Dump& dump, bool with_unrooted, Host& host, const Progress& progress)
    : dump_(dump), with_unrooted_(with_unrooted), host_(host) {
  const Status read = Guarded([&] { heap_.emplace(dump.bytes, dump.index, with_unrooted, host, progress); });
  if (!read.ok()) throw Failure(read.code(), "cannot read {}: {}", dump.name, read.message());
}

MarkedDump::~MarkedDump() = default;

const IndexPart& MarkedDump::Part(const std::string& name, const std::function<void(IndexPart&)>& build) {
  return dump_.index.Get(with_unrooted_ ? name + "-of-all" : name, host_, build);
}

LiveHeap& MarkedDump::Live() {
  if (live_) return *live_;
  const IndexPart& marks =
      Part("marks", [&](IndexPart& part) { SaveMarks(heap(), Mark(heap(), host_), part); });
  unrooted_ = marks.Table<Tally>(kUnrooted)[0];
  live_ = std::make_unique<LiveHeapOf<DumpHeap>>(
      heap(), LoadMarks(heap(), marks),
      Capabilities{.values = heap().has_values(), .addresses = true, .frames = true, .identifiers = true},
      host_);
  // A single question is quicker without the tree, so only one that later questions will use is built for it.
  live_->tree = [this]() -> const ObjectTree* {
    if (!dump_.index.lasts()) return nullptr;
    const Result<const ObjectTree*> tree = GuardedResult([&] { return &Tree(); });
    if (!tree.ok() && tree.status().code() != StatusCode::kOverBudget) ThrowIfFailed(tree.status());
    return tree.ok() ? *tree : nullptr;
  };
  return *live_;
}

Tally MarkedDump::Unrooted() {
  Live();
  return unrooted_;
}

bool MarkedDump::HasMuchUnrooted() {
  const std::uint64_t bytes = Unrooted().bytes;
  const std::uint64_t live = Live().total.bytes;
  return !with_unrooted_ &&
         ((bytes >= 8 << 20 && 4 * bytes >= live) || (bytes >= 1 << 20 && bytes >= 2 * live));
}

void MarkedDump::BuildTree(IndexPart& part) {
  const std::uint64_t for_dominators = DominatorsMemory(live_->marks, {});
  const std::uint64_t for_paths = live_->total.count * 6;
  host_.RequireMemory(std::max(for_dominators, for_paths), "finding dominators and paths");
  const NodeRanks ranks(live_->marks.shared);
  const std::array<std::function<void()>, 2> lanes{[&] { SaveDominators(*live_, part); },
                                                   [&] {
                                                     SaveReferrers(*live_, ranks, part);
                                                     SavePaths(*live_, part);
                                                   }};
  // Only the second lane fills the heap's caches, so the two can share it.
  Supervisor alone;
  ForEachJob(2 * (for_dominators + for_paths) < host_.SpareBytes() ? host_ : alone, lanes.size(),
             [&](std::size_t lane, unsigned /*worker*/) { lanes.at(lane)(); });
}

const ObjectTree& MarkedDump::Tree() {
  if (tree_) return *tree_;
  Live();
  const IndexPart& part = Part("tree", [&](IndexPart& built) { BuildTree(built); });
  return tree_.emplace(
      *live_,
      ObjectTree::Tables{part.Table<std::uint32_t>(kDominators), part.Table<ObjectTree::Bytes>(kRetained),
                         part.Table<std::uint32_t>(kParents), part.Table<std::uint32_t>(kFirstReferrers),
                         part.Table<std::uint32_t>(kReferrers), part.Table<ObjectTree::Pair>(kDominated),
                         part.Table<ObjectTree::Pair>(kReferences)});
}

// The index says which objects are secret, and has nothing of their contents.
void MarkedDump::HideSecrets() {
  LiveHeap& live = Live();
  if (!secrets_) {
    NodeSet held = live.NewSet();
    held.Assign(Part("secrets", [&](IndexPart& part) {
                  part.Put(0, Secrets(live).held().words());
                }).Table<std::uint64_t>(0));
    secrets_.emplace(live, std::move(held));
  }
  live.secrets = &*secrets_;
}

}  // namespace heapcensus::hprof
