#include "native/block_owners.h"

#include <cxxabi.h>
#include <dlfcn.h>

#include <cstdlib>

#include "base/text.h"

namespace heapcensus::native {
namespace {

constexpr Address kLargeBlock = 2048;
constexpr Address kSmallRecord = 256;

/// Up to 16 bytes may be a header: Native Memory Tracking's, SQLite's, or that of std::make_shared.
bool IsStart(const Blocks::Hit& hit) {
  return hit.slot != kNoNode && hit.offset <= 16 && hit.offset % kWord == 0;
}

std::string Demangled(const char* name) {
  const std::unique_ptr<char, void (*)(void*)> text(abi::__cxa_demangle(name, nullptr, nullptr, nullptr),
                                                    std::free);
  return text ? std::string(text.get()).substr(0, 200) : "";
}

}  // namespace

BlockOwners::BlockOwners(const Account& account, Supervisor& supervisor)
    : account_(account),
      blocks_(*account.blocks),
      ranks_(blocks_.used()),
      states_(blocks_.used().Count(), Pages::kDense),
      pacer_(supervisor),
      work_(blocks_.limit()) {
  if (const Library* jvm = account.outline.libraries.At(account.outline.jvm.any_function))
    jvm_library_ = jvm->all;
  Judge();
}

BlockOwners::Id BlockOwners::IdOf(Kind kind, const std::string& name) {
  if (owners_.size() + 8 >= kIdMask && name != "others" && !ids_.contains({kind, name}))
    return IdOf(kind, "others");
  const auto [found, is_new] = ids_.try_emplace({kind, name}, owners_.size());
  if (is_new) owners_.push_back({kind, name});
  return found->second;
}

// With a header, a block also has the first word of the next one's. A mapped block has no next one.
Range BlockOwners::ContentsOf(Node slot) const {
  const Range extent = blocks_.ExtentOf(slot);
  const Address begin = extent.begin + blocks_.header();
  const Address end =
      extent.end + (extent.end % 4096 == 0 && extent.begin % 4096 == 0 ? 0 : blocks_.header() / 2);
  // The JVM's small blocks are records, whose pointers into lists look like misses.
  const bool is_stale =
      (StateOf(slot) & kIsStale) != 0 && ((StateOf(slot) & kIdMask) != jvm_ || end - begin > 1024);
  return {begin, is_stale ? begin + 4 * kWord : end};
}

// A thread's handle and a kept JNIEnv lead into the JVM, which is not theirs.
Range BlockOwners::ContentsToRead(Node slot) {
  const Range contents = ContentsOf(slot);
  Id& state = StateOf(slot);
  if (owners_[state & kIdMask].kind != Kind::kNone && jvm_library_.Contains(Load(contents.begin)))
    state = static_cast<Id>((state & ~kIdMask) | jvm_);
  return contents;
}

// Without headers, the end of one block is the start of the next. A word means the end if it lies in that
// block itself, or among others that point into it, as the three of a vector do.
bool BlockOwners::MeansEnd(Address at, Range range) const {
  const Address end = Load(at);
  const std::optional<Blocks::Hit> before = blocks_.Find(end - 1);
  if (!before || before->slot == kNoNode) return false;
  const Address start = end - 1 - before->offset;
  unsigned others = at - start < end - start ? 2 : 0;
  for (Address near = std::max(at - 3 * kWord, AlignUp(range.begin, kWord));
       near <= at + 3 * kWord && near + kWord <= range.end; near += kWord) {
    if (const Address word = Load(near); near != at && word >= start && word <= end)
      others += word == start || word == end ? 1 : 2;
  }
  return others >= 2;
}

template <class Visit>
void BlockOwners::ForEachHit(Range range, Visit visit) const {
  for (Address at = AlignUp(range.begin, kWord); at + kWord <= range.end; at += kWord) {
    const std::optional<Blocks::Hit> hit = blocks_.Find(Load(at));
    if (hit && !(hit->offset == 0 && blocks_.header() == 0 && MeansEnd(at, range))) visit(*hit);
  }
}

// Blocks lie in no order, so reading them is mostly waiting for memory. These two ask for it some steps
// ahead.
void BlockOwners::FetchBlock(Node slot) const {
  if (slot == kNoNode) return;
  __builtin_prefetch(Pointer(blocks_.StartOf(slot)));
  blocks_.Approach(blocks_.StartOf(slot));
  ranks_.Prefetch(slot);
}

// First the bitmaps, and then the states, which are found through those.
void BlockOwners::FetchTargets(Node slot, bool their_states) const {
  constexpr Address kFetchedBytes = 4 * kWord;
  if (slot == kNoNode) return;
  const Address start = blocks_.StartOf(slot);
  // Only within the page that the block's header has made resident.
  for (Address at = start; blocks_.header() != 0 && at < start + kFetchedBytes && at % 4096 != 0;
       at += kWord) {
    const Node target = blocks_.Approach(Load(at));
    if (target == kNoNode) continue;
    ranks_.Prefetch(target);
    work_.Prefetch(target);
    // The rank of a slot that is no block's first is near enough.
    if (their_states) __builtin_prefetch(states_.begin() + ranks_[target]);
  }
}

// Old pointers hit free memory, or blocks at no steady offset.
void BlockOwners::Judge() {
  std::array<Node, 16> ahead{};
  for (std::size_t i = 1; i < ahead.size(); ++i)
    ahead[i] = ahead[i - 1] == kNoNode ? kNoNode : blocks_.used().Next(ahead[i - 1] + 1);
  std::size_t turn = 0;
  blocks_.used().ForEach([&](Node slot) {
    pacer_.Step();
    const Node newest = ahead[(turn + ahead.size() - 1) % ahead.size()];
    FetchTargets(ahead[turn++ % ahead.size()] = newest == kNoNode ? kNoNode : blocks_.used().Next(newest + 1),
                 false);
    FetchTargets(ahead[(turn + ahead.size() / 2) % ahead.size()], true);
    Range contents = ContentsOf(slot);
    const auto read = [&](auto visit) {
      account_.resident.ForEachIn(contents, [&](Range piece) { ForEachHit(piece, visit); });
    };
    std::int64_t credit = 1;
    Address last_offset = 0;
    // A record may point all over a few blocks that it has the starts of, as into a workspace.
    std::array<Node, 8> held{};
    std::size_t held_count = 0;
    if (contents.bytes() > 256) {
      read([&](const Blocks::Hit& hit) {
        if (hit.slot == slot ||
            (!IsStart(hit) && std::ranges::count(held, hit.slot + 1) > 0 && hit.slot != kNoNode))
          return;
        if (IsStart(hit)) held.at(held_count++ % held.size()) = hit.slot + 1;
        credit +=
            IsStart(hit) || (hit.slot != kNoNode && std::exchange(last_offset, hit.offset) == hit.offset)
                ? 1
                : -1;
      });
    }
    // So starts jemalloc's cache for a thread, which keeps the addresses of blocks that it has long given
    // out.
    constexpr Address kStartOfCache = 0x7a7a'7a7a'7a7a'7a7a;
    if (blocks_.header() == 0 && account_.resident.Has(contents.begin) &&
        Load(contents.begin) == kStartOfCache)
      credit = -1;
    if (credit < 0) StateOf(slot) |= kIsStale, contents = ContentsOf(slot);
    read([&](const Blocks::Hit& hit) {
      if (IsStart(hit) && hit.slot != slot) StateOf(hit.slot) |= kStartIsHeld;
    });
  });
}

bool BlockOwners::IsUnowned(Address number) const {
  const std::optional<Blocks::Hit> hit = blocks_.Find(number);
  // Where a program's break is low, counters look like addresses.
  return hit && hit->slot != kNoNode && (hit->offset == 0 || number >> 32 != 0) &&
         (StateOf(hit->slot) & kIdMask) == 0;
}

bool BlockOwners::Take(Node slot, Id owner) {
  Id& state = StateOf(slot);
  if ((state & kIdMask) != 0) return false;

  state |= owner;
  return true;
}

std::uint64_t BlockOwners::Claim(Address number, Id owner) {
  if (!IsUnowned(number)) return 0;
  const Blocks::Hit hit = blocks_.Find(number).value();
  if (!IsStart(hit)) return interior_.emplace(hit.slot, owner), 0;
  Take(hit.slot, owner);
  ContentsToRead(hit.slot);
  work_.Push(hit.slot);
  return (StateOf(hit.slot) & kIdMask) == owner ? blocks_.ExtentOf(hit.slot).bytes() : 0;
}

void BlockOwners::Offer(const Blocks::Hit& hit, Id owner, WorkList& taken) {
  if (hit.slot == kNoNode) return;
  if (IsStart(hit)) return Take(hit.slot, owner) ? taken.Push(hit.slot) : void();
  // Any old pointer may hit the middle of a block, so whoever has its start is the better owner. HotSpot
  // points inside only to align, and to the links of a list in a small record.
  const bool is_credible = hit.offset % kWord == 0 && (owner != jvm_ || hit.offset <= kSmallRecord ||
                                                       (hit.offset % 16 == 0 && hit.offset <= kLargeBlock));
  if (is_credible && (StateOf(hit.slot) & (kIdMask | kStartIsHeld)) == 0) interior_.emplace(hit.slot, owner);
}

void BlockOwners::OfferAll(Range range, Id owner, WorkList& taken) {
  pacer_.Step();
  account_.resident.ForEachIn(range, [&](Range piece) {
    ForEachHit(piece, [&](const Blocks::Hit& hit) { Offer(hit, owner, taken); });
  });
}

void BlockOwners::OfferRoots(bool of_stacks) {
  const AddressSpace& space = account_.space;
  const PageTable pages;
  // The account has not kept which of these pages are resident.
  const auto offer_known = [&](Range range, Id owner) {
    pages.ForEachResident({AlignDown(range.begin, PageBytes()), range.end}, [&](Address page) {
      if (space.CanRead(page))
        ForEachHit({std::max(page, range.begin), std::min(page + PageBytes(), range.end)},
                   [&](const Blocks::Hit& hit) { Offer(hit, owner, work_); });
    });
  };
  if (of_stacks) {
    for (const Range& range : space.RangesOf(Part::kStacks))
      OfferAll(range, IdOf(Kind::kJvm, "threads' stacks and variables"), work_);
    // With jemalloc, that memory is what has been freed.
    if (account_.process.allocator == "jemalloc") return;
    for (const Range& range : space.RangesOf(std::nullopt))
      OfferAll(range, IdOf(Kind::kLibrary, "unexplained mappings"), work_);
    return;
  }
  for (const Library& library : account_.outline.libraries.all()) {
    for (const Range& data : library.data)
      offer_known(data, jvm_library_.Contains(data.begin) ? jvm_ : IdOf(Kind::kLibrary, library.name));
  }
  for (const Part part : {Part::kMetaspace, Part::kCode, Part::kSharedClasses}) {
    for (const Range& range : space.RangesOf(part)) offer_known(range, jvm_);
  }
}

void BlockOwners::Drain(bool interior_too) {
  const auto read = [&](Node slot) { OfferAll(ContentsOf(slot), StateOf(slot) & kIdMask, work_); };
  for (Node slot = 0;;) {
    if (work_.PopOldest(slot)) {
      FetchBlock(work_.Peek(18));
      FetchTargets(work_.Peek(12), false);
      FetchTargets(work_.Peek(6), true);
      const Range contents = ContentsToRead(slot);
      contents.bytes() > kLargeBlock ? large_.push_back(slot)
                                     : OfferAll(contents, StateOf(slot) & kIdMask, work_);
    } else if (!large_.empty()) {
      for (const Node each : std::exchange(large_, {})) read(each);
    } else if (interior_too && !interior_.empty()) {
      for (const auto& [each, owner] : std::exchange(interior_, {})) {
        if (Take(each, owner)) work_.Push(each);
      }
    } else {
      return;
    }
  }
}

void BlockOwners::Spread() {
  // Java's blocks get a start of two steps, which is how far a handle is from its buffers as a rule.
  for (int step = 0; step < 2; ++step) {
    WorkList next(blocks_.limit());
    for (Node slot = 0; work_.PopOldest(slot);)
      ContentsToRead(slot).bytes() > 4 * kLargeBlock
          ? large_.push_back(slot)
          : OfferAll(ContentsOf(slot), StateOf(slot) & kIdMask, next);
    work_ = std::move(next);
  }
  OfferRoots(false);
  Drain(false);
  // jemalloc's cache for a thread keeps the addresses of blocks that it has long given out, and the thread
  // points into that.
  std::map<Node, Id> before = interior_;
  OfferRoots(true);
  if (account_.process.allocator == "jemalloc") interior_ = std::move(before);
  Drain(true);
  // What a doubtful word of a library's leads to is not called that library's, and not called a leak either.
  const Id doubtful = IdOf(Kind::kLibrary, "an owner that is not certain");
  blocks_.used().ForEach([&](Node slot) {
    const Id owner = StateOf(slot) & kIdMask;
    if ((StateOf(slot) & kIsStale) == 0 || owner == 0 || owners_[owner].kind == Kind::kJvm ||
        blocks_.ExtentOf(slot).bytes() > 4 * kLargeBlock)
      return;
    account_.resident.ForEachIn(blocks_.ExtentOf(slot), [&](Range piece) {
      ForEachHit(piece, [&](const Blocks::Hit& hit) {
        if (IsStart(hit)) Offer(hit, doubtful, work_);
      });
    });
  });
  Drain(true);
}

bool BlockOwners::HasLeak() const {
  std::uint64_t unowned = 0;
  std::uint64_t of_jvm = 0;
  blocks_.used().ForEach([&](Node slot) {
    if (const Id owner = StateOf(slot) & kIdMask; owner == 0 || owner == jvm_)
      (owner == 0 ? unowned : of_jvm) += blocks_.ExtentOf(slot).bytes();
  });
  return unowned >= std::max(kLeastLeak, of_jvm / 4);
}

// Before a table of virtual functions lies a pointer to its class's record, whose second word leads to the
// name. A library without such records may export the table.
std::string BlockOwners::TypeOf(Node slot) {
  const Address table = Load(ContentsOf(slot).begin);
  const Libraries& libraries = account_.outline.libraries;
  const auto is_data = [&](Address address) {
    return address % kWord == 0 && libraries.At(address) != nullptr && account_.space.CanRead(address) &&
           std::ranges::any_of(libraries.At(address)->data,
                               [&](const Range& data) { return data.Contains(address); });
  };
  if (!is_data(table) || !is_data(table - 2 * kWord) || libraries.At(Load(table)) == nullptr) return "";
  const auto [known, is_new] = types_.try_emplace(table);
  if (!is_new) return known->second;
  const Address record = Load(table - kWord);
  const Address name = is_data(record) && is_data(record + kWord) ? Load(record + kWord) : 0;
  if (libraries.At(name) != nullptr && account_.space.CanRead(name))
    known->second = Demangled(static_cast<const char*>(Pointer(name)));
  if (Dl_info info{}; known->second.empty() && dladdr(Pointer(table), &info) != 0 &&
                      info.dli_sname != nullptr && std::string_view(info.dli_sname).starts_with("_ZTV"))
    known->second = Demangled(info.dli_sname + 4);
  return known->second =
             (known->second.empty() ? "C++ objects" : known->second) + " of " + libraries.At(table)->name;
}

std::vector<BlockOwners::Owner> BlockOwners::Finish() {
  Drain(true);
  // First the blocks that no other leads to, then typed ones in cycles, and then the rest.
  for (int round = 0; round < 3; ++round) {
    blocks_.used().ForEach([&](Node slot) {
      if ((StateOf(slot) & (round == 0 ? kIdMask | kStartIsHeld : kIdMask)) != 0) return;
      const std::string type = TypeOf(slot);
      if (type.empty() && round == 1) return;
      const Id owner = IdOf(
          Kind::kNone, type.empty() ? "blocks of " + ReadableBytes(blocks_.ExtentOf(slot).bytes()) : type);
      ++owners_[owner].heads;
      Take(slot, owner);
      work_.Push(slot);
      Drain(true);
    });
  }
  blocks_.used().ForEach([&](Node slot) {
    pacer_.Step();
    Owner& owner = owners_[StateOf(slot) & kIdMask];
    const Range extent = blocks_.ExtentOf(slot);
    owner.blocks.Add(extent.bytes());
    owner.resident_bytes += account_.resident.BytesIn(extent);
  });
  return std::move(owners_);
}

}  // namespace heapcensus::native
