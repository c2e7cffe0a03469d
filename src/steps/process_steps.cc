#include <algorithm>

#include "analysis/leaks/address_holders.h"
#include "analysis/leaks/native_memory.h"
#include "steps/steps.h"
#include "wording/native_text.h"
#include "wording/route_text.h"
#include "wording/suspect_text.h"

namespace heapcensus {
namespace {

using native::BlockOwners;

constexpr std::uint64_t kLeastLargeOwner = 16 << 20;

/// The Java objects of one owner, each with the size of the blocks that it points to itself.
using Wrappers = std::map<BlockOwners::Id, std::vector<NativeBlock>>;

class OwnerSearch {
 public:
  explicit OwnerSearch(const StepInput& in)
      : in_(in), live_(in.live), account_(*in.host.Account()), owners_(account_, in.host) {
    for (const Mapping& mapping : account_.space.mappings()) {
      if (std::ranges::count(account_.process.files, mapping.name, &MappedFile::path) > 0)
        files_[mapping.begin] = mapping.name;
    }
  }

  Update Run() {
    ForEachHeldAddress(
        live_,
        [&](std::uint64_t number) {
          return owners_.IsUnowned(number) || (number % 4096 == 0 && files_.contains(number));
        },
        std::bind_front(&OwnerSearch::Take, this));
    owners_.Spread();
    const bool has_leak = owners_.HasLeak();
    if (has_leak) {
      in_.host.ForEachDeadHolder(
          live_.marks.live, [&](Address number) { return owners_.IsUnowned(number); },
          [&](Address number, const std::string& field) {
            const BlockOwners::Id id = owners_.IdOf(BlockOwners::Kind::kNone, "dead " + field);
            if (owners_.Claim(number, id) > 0) wrappers_[id].push_back({kNoNode, 0});
          });
    }
    const std::vector<BlockOwners::Owner> all = owners_.Finish();
    in_.host.NotePeakMemory();
    std::vector<BlockOwners::Id> listed;
    for (BlockOwners::Id id = 0; id < static_cast<BlockOwners::Id>(all.size()); ++id) {
      if (all[id].blocks.count > 0 && (has_leak || all[id].kind != BlockOwners::Kind::kNone))
        listed.push_back(id);
    }
    std::ranges::stable_sort(listed, std::greater(),
                             [&](BlockOwners::Id id) { return all[id].blocks.bytes; });
    listed.resize(std::min(listed.size(), ObjectsListed(in_.request)));
    for (const BlockOwners::Id id : listed) Describe(all[id], wrappers_[id]);
    HolderSearch holders(live_, {});
    std::vector<MappedFile> files;
    for (const auto& [path, buffer] : buffers_)
      files.push_back({path, 0, 0, NameOf(holders.NearestTo(buffer))});
    return [rows = rows_, suspects = suspects_, files](Findings& findings) {
      findings.census.native_owners = rows;
      findings.native_suspects = suspects;
      findings.file_holders = files;
    };
  }

 private:
  void Take(const HeldAddress& held) {
    if (const auto file = files_.find(held.number); file != files_.end()) {
      if (!held.is_dead) buffers_.emplace(file->second, held.wrapper);
      return;
    }
    const BlockOwners::Id id =
        owners_.IdOf(held.is_dead ? BlockOwners::Kind::kCleaner : BlockOwners::Kind::kJava, held.name());
    const std::uint64_t bytes = owners_.Claim(held.number, id);
    std::vector<NativeBlock>& wrappers = wrappers_[id];
    if (wrappers.empty() || wrappers.back().node != held.wrapper || held.wrapper == kNoNode)
      wrappers.push_back({held.wrapper, 0});
    wrappers.back().bytes += std::max<std::uint64_t>(bytes, 1);
  }

  void Describe(const BlockOwners::Owner& owner, const std::vector<NativeBlock>& wrappers) {
    constexpr std::size_t kMostDescribed = 5;
    const bool is_large =
        owner.blocks.bytes >=
            (owner.kind == BlockOwners::Kind::kNone ? BlockOwners::kLeastLeak : kLeastLargeOwner) &&
        rows_.size() < kMostDescribed;
    NativeOwner& row = rows_.emplace_back(OwnerOf(owner, wrappers.size(), is_large));
    if (!is_large || owner.kind != BlockOwners::Kind::kJava) return;
    std::uint64_t bytes = 0;
    for (const NativeBlock& wrapper : wrappers) bytes += wrapper.bytes;
    const SuspectFacts facts = SuspectAmong(wrappers, bytes, live_, {});
    Suspect suspect = SuspectOf(facts, row);
    row.allocated = suspect.allocated = in_.origins.Of(live_, facts.tracked, facts.retained.bytes);
    row.path = suspect.path;
    row.summary = suspect.summary;
    // An array has no field to be named by.
    if (live_.Array(wrappers[0].node)) {
      row.owner = suspect.owner + "[]";
      row.summary = suspect.summary = "A " + suspect.summary;
    }
    suspect.summary += ' ' + row.remedy;
    // Direct buffers know their own sizes, so another step has them.
    if (!live_.IsA(wrappers[0].node, "java.nio.Buffer") &&
        static_cast<double>(row.bytes) * 100 >
            in_.request.share_percent * static_cast<double>(live_.total.bytes))
      suspects_.push_back(std::move(suspect));
  }

  const StepInput& in_;
  LiveHeap& live_;
  const native::Account& account_;
  BlockOwners owners_;
  Wrappers wrappers_;
  std::map<Address, std::string> files_;
  std::map<std::string, Node> buffers_;
  std::vector<NativeOwner> rows_;
  std::vector<Suspect> suspects_;
};

}  // namespace

Update NativeOwnersStep(const StepInput& in) { return OwnerSearch(in).Run(); }

Update RegionsStep(const StepInput& in) {
  const std::optional<RegionLoss> loss = FindRegionLoss(in.live);
  std::optional<RegionWaste> waste = loss ? std::optional(WasteOf(*loss, in.live)) : std::nullopt;
  if (waste && in.host.Account() != nullptr) {
    const native::PageTable pages;
    for (const Range& tail : loss->tails) waste->resident_bytes += pages.ResidentBytes(tail);
  }
  return Setting(&Census::region_waste, waste);
}

}  // namespace heapcensus
