#include "hotspot/frame_roots.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/java_names.h"
#include "base/text.h"

namespace heapcensus::hotspot {

FrameRoots::FrameRoots(const Survey& survey, HeapReader heap, MappedVector<ReportedRoot>& roots, bool builds)
    : survey_(survey), heap_(std::move(heap)), roots_(roots) {
  for (const Root& root : heap_.Roots()) {
    if (root.kind == RootKind::kThread) reported_threads_.insert(root.node);
  }
  if (survey.stacks) backtraces_.emplace(heap_, *survey.stacks);
  if (survey.stacks && builds) optimised_away_.emplace(survey);
}

void FrameRoots::AddOfRunningThreads(Address plain_thread, const std::vector<Address>& own) {
  if (!survey_.stacks) return;
  ThreadScan scan = survey_.stacks->scan;
  is_scanned_ = scan.Find(plain_thread, survey_.plan.value().library);
  for (const Address thread : survey_.stacks->threads.All())
    AddOfThread(thread, is_scanned_ ? scan.SlotsOf(thread) : std::vector<FrameSlot>(), own);
  known_.clear();
}

void FrameRoots::AddOfThread(Address thread, const std::vector<FrameSlot>& scanned,
                             const std::vector<Address>& own) {
  const References& references = heap_.references();
  const auto read = [&](FrameSlot slot) {
    const Address object = slot.narrow ? references.Narrow(slot.address) : references.OfThread(slot.address);
    // Compiled code may keep a null as the base of narrow references.
    return object == references.base ? 0 : object;
  };
  // JVMTI hides the JVM's own threads, and those that are ending. What they hold is held by the JVM.
  known_.clear();
  const auto owner_for = [&](Address object, Address otherwise) {
    if (object == 0 || !reported_threads_.contains(heap_.NodeAt(object))) return otherwise;
    known_.insert(heap_.NodeAt(object));
    heap_.Stacks().ForEachFrom(heap_.NodeAt(object), [&](Node to, Edge /*edge*/) { known_.insert(to); });
    return object;
  };
  const StackReader& stacks = survey_.stacks.value();
  const Address carrier = owner_for(stacks.threads.Object(thread, references), 0);
  const Address mounted = owner_for(stacks.threads.Mounted(thread, references), carrier);

  std::vector<std::pair<Address, ReportedRoot>> frames;  // Each with its end.
  slots_read_.clear();
  backtraces_.value().ForEachOnStack(thread, [&](const Frame& frame, bool is_virtual) {
    frames.emplace_back(frame.link, ReportedRoot{.thread = is_virtual ? mounted : carrier,
                                                 .method_id = stacks.frames.MethodId(frame)});
    AddOfFrame(frame, frames.back().second, read);
    if (optimised_away_) optimised_away_->Read(frame, heap_, read, frames.back().second, false);
    for (const FrameSlot& slot : frame.references) slots_read_.insert(slot.address);
  });

  // What lies in no frame is on its way to or from the innermost.
  for (const FrameSlot& slot : scanned) {
    if (slots_read_.contains(slot.address) || std::ranges::binary_search(own, read(slot))) continue;
    auto frame = std::ranges::upper_bound(frames, slot.address, {}, &std::pair<Address, ReportedRoot>::first);
    if (frame == frames.end()) frame = frames.begin();
    Add(read(slot), frames.empty() ? ReportedRoot{.thread = carrier} : frame->second);
  }
}

void FrameRoots::AddOfFrame(const Frame& frame, ReportedRoot holder,
                            const OptimisedAwayObjects::SlotReader& read) {
  // A running method keeps its class from being unloaded.
  Add(heap_.metadata().Mirror(heap_.metadata().HolderOf(holder.method_id)), holder);
  for (const FrameSlot& slot : frame.references) {
    holder.slot = slot.address;
    Add(read(slot), holder);
  }
}

bool FrameRoots::AddOfChunks(Node thread) {
  const References& references = heap_.references();
  bool is_whole = true;
  for (const StackChunk& chunk : chunks_.Of(thread)) {
    ReportedRoot holder{.thread = heap_.AddressOf(thread)};
    const auto read = [&](FrameSlot slot) {
      const Address object = chunk.Read(slot, references);
      return object == references.base ? 0 : object;
    };
    if (chunk.has_bitmap) {
      chunk.ForEachReference(references, [&](FrameSlot slot) {
        Add(read(slot), {.thread = holder.thread, .slot = slot.address});
      });
    }
    is_whole = is_whole && chunk.has_bitmap;
    if (chunk.has_bitmap && !optimised_away_) continue;
    const bool is_read =
        survey_.stacks &&
        survey_.stacks->frames.ForEachInChunk(chunk.frames, chunk.pc, [&](const Frame& frame) {
          holder.method_id = survey_.stacks->frames.MethodId(frame);
          if (!chunk.has_bitmap) AddOfFrame(frame, holder, read);
          // ZGC leaves the code of a parked thread as it is until that runs again.
          if (optimised_away_)
            optimised_away_->Read(frame, heap_, read, holder, references.coloured != nullptr);
        });
    if (!is_read) ++unread_chunks_;
  }
  return is_whole;
}

void FrameRoots::Add(Address object, ReportedRoot holder) {
  if (object == 0 || known_.contains(heap_.NodeAt(object))) return;
  const HeapReader::Object held = heap_.Read(heap_.NodeAt(object));
  if (IsPermanentClass(held)) return;
  holder.address = object;
  holder.bytes = held.bytes;
  roots_.push_back(holder);
}

// Such a class is live anyway, and no thread should be blamed for its static fields.
bool FrameRoots::IsPermanentClass(const HeapReader::Object& object) {
  const Address klass = HeapReader::IsClassObject(object) ? heap_.LoadedKlass(object.address) : 0;
  if (klass == 0) return false;
  const auto [known, is_new] = is_permanent_.try_emplace(klass);
  if (is_new) {
    const ClassInfo info = heap_.Describe(heap_.Number(klass));
    known->second = info.of_jdk_loader && !IsHiddenName(info.name);
  }
  return known->second;
}

std::vector<std::string> FrameRoots::Finish() {
  std::vector<std::string> notes;
  if (!is_scanned_) {
    notes.emplace_back(
        "this JVM's own list of what its threads hold was not found, so an object that is being returned, "
        "thrown "
        "or passed to a method may not be counted");
  }
  if (unread_chunks_ > 0) {
    notes.push_back(fmt::format(
        "{} could not be read, so what only the compiled frames there hold may not be counted",
        Counted(unread_chunks_, "part of a virtual thread's stack", "parts of virtual threads' stacks")));
  }
  if (!optimised_away_) return notes;
  optimised_away_->Build(heap_, roots_);
  if (const std::uint64_t frames = optimised_away_->frames_left_out(); frames > 0) {
    notes.push_back(
        fmt::format("the JIT compiler has optimised objects away in {}, where they could not be read; they "
                    "are not counted, but what they hold is",
                    Counted(frames, "running method", "running methods")));
  }
  return notes;
}

}  // namespace heapcensus::hotspot
