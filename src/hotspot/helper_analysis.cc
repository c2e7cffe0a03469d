#include "hotspot/helper_analysis.h"

#include <pthread.h>
#include <unistd.h>

#include <mutex>

#include "analysis/analyse.h"
#include "base/failure.h"
#include "hotspot/fault_hook.h"
#include "hotspot/helper_reply.h"
#include "system/proc_file.h"

namespace heapcensus::hotspot {
namespace {

void Send(const Reply& reply, int descriptor) {
  ThrowIfFailed(StreamOutput(descriptor, "the JVM", kNoTimeLimit).Write(EncodeReply(reply)));
}

/// Not std::thread: after a fork, libc takes the stacks of the JVM's threads for spare ones, and would
/// reuse or unmap the one on which the request lives.
class SecondThread {
 public:
  explicit SecondThread(const std::function<void()>& work) : work_(work), stack_(1 << 20, Pages::kSparse) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0) return;
    started_ = pthread_attr_setstack(&attributes, stack_.data(), stack_.bytes()) == 0 &&
               pthread_create(&thread_, &attributes, Main, this) == 0;
    pthread_attr_destroy(&attributes);
  }

  /// Does the work here if no thread could be started.
  Status Finish() {
    if (started_) {
      pthread_join(thread_, nullptr);
    } else {
      Main(this);
    }
    return status_;
  }

 private:
  static void* Main(void* data) {
    auto& self = *static_cast<SecondThread*>(data);
    self.status_ = Guarded(self.work_);
    return nullptr;
  }

  const std::function<void()>& work_;
  MappedMemory stack_;
  pthread_t thread_{};
  bool started_ = false;
  Status status_;
};

/// The JVM's process watches time and memory from outside. This adds what only the helper can know: its
/// exact peaks, and that a step will not fit before it starts.
class HelperSupervisor final : public Supervisor {
 public:
  HelperSupervisor(const HeapReader& heap, Layout& layout, const std::vector<std::string>& notes,
                   Budget& budget, int descriptor)
      : heap_(heap), layout_(layout), notes_(notes), budget_(budget), descriptor_(descriptor) {}

  void NotePeakMemory() override {
    const std::uint64_t used = ExclusiveBytes(getpid()).value_or(0);
    const std::lock_guard lock(mutex_);
    budget_.NoteMemory(used);
    if (after_marking_bytes_ == 0) after_marking_bytes_ = used;
  }
  void RequireMemory(std::uint64_t more_bytes, std::string_view what) override {
    const std::lock_guard lock(mutex_);
    budget_.RequireMemory(after_marking_bytes_ + more_bytes, what);
  }
  void Marked(const NodeSet& live) override {
    heap_.KeepOnly(live);
    ReachStage(Stage::kCounted, layout_);
  }
  void Publish(const Findings& findings) override {
    Reply reply{PeakBytes(), findings, std::nullopt};
    reply.findings->notes = notes_;
    Send(reply, descriptor_);
  }

  void RunBoth(const std::function<void()>& first, const std::function<void()>& second,
               std::uint64_t more_bytes) override {
    if (budget_.processors() < 2 || after_marking_bytes_ + more_bytes > budget_.memory_bytes() / 2) {
      return Supervisor::RunBoth(first, second, more_bytes);
    }
    SecondThread thread(second);
    const Status first_status = Guarded(first);
    const Status second_status = thread.Finish();
    ThrowIfFailed(first_status);
    ThrowIfFailed(second_status);
  }

 private:
  std::uint64_t PeakBytes() {
    const std::lock_guard lock(mutex_);
    return budget_.peak_bytes().value_or(0);
  }

  const HeapReader& heap_;
  Layout& layout_;
  const std::vector<std::string>& notes_;
  Budget& budget_;
  int descriptor_;
  std::mutex mutex_;
  std::uint64_t after_marking_bytes_ = 0;
};

}  // namespace

void AnalyseAndExit(Layout& layout, std::span<const ReportedRoot> roots, const Question& question,
                    const std::vector<std::string>& notes, Budget& budget, int reply_descriptor) {
  // Never destroyed: the visit rings point into it.
  std::optional<HeapReader> heap;
  const Status status = Guarded([&] {
    heap.emplace(layout, roots);
    ReachStage(Stage::kRootsKnown, layout);
    HelperSupervisor supervisor(*heap, layout, notes, budget, reply_descriptor);
    std::vector<Node> subjects;
    subjects.reserve(question.subjects.size());
    for (const void* subject : question.subjects) subjects.push_back(heap->NodeOfHandle(subject));
    Analysis(*heap, question, supervisor, subjects).Run();
  });
  if (heap && status.code() == StatusCode::kInternal) PrintVisitRings(reply_descriptor);
  ReplyAndExit(status, budget.peak_bytes().value_or(0), reply_descriptor);
}

void ReplyAndExit(const Status& ending, std::uint64_t peak_bytes, int reply_descriptor) {
  _exit(Guarded([&] { Send({peak_bytes, std::nullopt, ending}, reply_descriptor); }).ok() ? 0 : 1);
}

}  // namespace heapcensus::hotspot
