#include "analysis/waste/ledger.h"

#include <algorithm>

namespace heapcensus {

void WasteLedger::Account::Add(WasteKind kind, const WasteTally& one) {
  kinds_.at(SlotOf(kind)) = kind;
  WasteTally& sum = tallies_.at(SlotOf(kind));
  sum = {sum.count + one.count,  sum.bytes + one.bytes,         sum.entries + one.entries,
         sum.room + one.room,    sum.untouched + one.untouched, sum.scattered + one.scattered,
         sum.shared + one.shared};
}

// The Space-Saving algorithm of Metwally, Agrawal and El Abbadi: a newcomer takes over the smallest counter.
void WasteLedger::Account::Vote(std::uint64_t hash, Node string) {
  constexpr std::size_t kCounters = 8;
  auto candidate = std::ranges::find(candidates_, hash, &Candidate::hash);
  if (candidate == candidates_.end() && candidates_.size() < kCounters)
    return candidates_.push_back({hash, string, 1});
  if (candidate == candidates_.end())
    candidate = std::ranges::min_element(candidates_, {}, &Candidate::votes);
  *candidate = {hash, string, candidate->votes + 1};
}

std::vector<Node> WasteLedger::Account::Favourites() const {
  constexpr std::size_t kShown = 3;
  std::vector<Candidate> ranked = candidates_;
  std::ranges::stable_sort(ranked, std::greater(), &Candidate::votes);
  std::vector<Node> strings(std::min(ranked.size(), kShown));
  for (std::size_t i = 0; i < strings.size(); ++i) strings[i] = ranked[i].string;
  return strings;
}

std::vector<WasteLedger::Finding> WasteLedger::Ranked() const {
  std::vector<Finding> findings;
  for (const auto& [place, account] : accounts_) {
    for (std::size_t slot = 0; slot < account.tallies_.size(); ++slot) {
      if (account.tallies_.at(slot).count > 0) findings.push_back({place, &account, account.kinds_.at(slot)});
    }
  }
  std::ranges::stable_sort(findings, std::greater(),
                           [](const Finding& each) { return each.account->Of(each.kind).bytes; });
  return findings;
}

}  // namespace heapcensus
