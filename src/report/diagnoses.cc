#include "report/diagnoses.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

#include "base/address.h"
#include "base/java_names.h"
#include "base/text.h"
#include "report/phrases.h"

namespace heapcensus {
namespace {

constexpr std::uint64_t kMebibyte = 1 << 20;
// A part that is smaller dominates nothing, however small the process is.
constexpr std::uint64_t kLeastToDominate = 64 * kMebibyte;

double PartOf(std::uint64_t bytes, std::uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(bytes) / static_cast<double>(whole);
}

/// Each rule gives a diagnosis with its urgency: above 2 for what has run out, above 1 for what is near a
/// limit, and else its share of the process.
class Doctor {
 public:
  explicit Doctor(const Report& report)
      : report_(report), census_(report.census), process_(report.process.value_or(ProcessMemory{})) {
    if (report.memory) heap_limit_ = report.memory->heap_limit_bytes.value_or(0);
    if (report.has_census && !report.shallow) live_ = census_.totals.bytes;
    if (census_.region_waste) lost_ = census_.region_waste->bytes;
  }

  std::vector<Diagnosis> Run() {
    JudgeHeap();
    JudgeContainer();
    JudgeMalloc();
    JudgeOutside();
    JudgeJvmsParts();
    // Without the live objects, or without a limit as in a dump, nobody can tell that all is well.
    if (found_.empty() && live_ && heap_limit_ != 0 && report_.trigger != Trigger::kOom) AddHealthy();
    std::ranges::stable_sort(found_, std::greater(), &std::pair<double, Diagnosis>::first);
    std::vector<Diagnosis> diagnoses;
    for (auto& [urgency, diagnosis] : found_) diagnoses.push_back(std::move(diagnosis));
    return diagnoses;
  }

 private:
  void Add(double urgency, Diagnosis diagnosis) { found_.emplace_back(urgency, std::move(diagnosis)); }
  bool RanOutOf(std::string_view what) const {
    return report_.trigger == Trigger::kOom && report_.cause.find(what) != std::string::npos;
  }
  std::uint64_t Resident() const { return process_.resident_bytes - process_.BytesOf("heap_aliases"); }
  bool Dominates(std::uint64_t bytes, double share) const {
    return bytes >= kLeastToDominate && PartOf(bytes, Resident()) >= share;
  }
  std::string OfProcess(std::uint64_t bytes) const {
    return fmt::format("{}, {} of the process", ReadableBytes(bytes), Share(bytes, Resident()));
  }

  const Suspect* FirstSuspect(bool outside) const {
    if (!census_.suspects) return nullptr;
    const auto found = std::ranges::find(*census_.suspects, outside,
                                         [](const Suspect& each) { return each.native_bytes.has_value(); });
    return found == census_.suspects->end() ? nullptr : &*found;
  }

  std::span<const StackFrame> FailingFrames() const {
    return report_.threads && !report_.threads->empty() && report_.threads->front().failing
               ? std::span(report_.threads->front().frames)
               : std::span<const StackFrame>();
  }

  /// A collection that grows needs its old array and a larger one at once.
  bool FailedToGrow() const {
    const std::span<const StackFrame> frames = FailingFrames();
    return std::ranges::any_of(
        frames.first(std::min<std::size_t>(frames.size(), 4)), [](const StackFrame& frame) {
          const std::string method = Lowercase(ShortName(frame.method));
          return std::ranges::any_of(
              std::array{"grow", "resize", "rehash", "capacity", "transfer", "expand"},
              [&](const char* word) { return method.find(word) != std::string::npos; });
        });
  }

  void JudgeHeap() {
    const bool ran_out = RanOutOf("Java heap space") || RanOutOf("GC overhead");
    const std::uint64_t live = live_.value_or(0);
    const double full = PartOf(live + lost_, heap_limit_);
    const double in_container = PartOf(live, process_.container ? process_.container->limit_bytes : 0);
    const bool is_full = full >= (ran_out || report_.trigger == Trigger::kThreshold ? 0.55 : 0.65) ||
                         in_container >= 0.6 || (ran_out && full >= 0.2 && FailedToGrow());
    const double urgency = ran_out ? 3 : 1 + std::max(full, in_container);
    const bool wastes = census_.region_waste && !census_.region_waste->holder.empty() && lost_ * 4 >= live &&
                        (heap_limit_ == 0 || is_full || PartOf(lost_, heap_limit_) >= 0.1);
    if (wastes)
      Add(is_full ? urgency + 0.1 : PartOf(lost_, heap_limit_),
          DiagnosisOf(*census_.region_waste, report_.jvm.collector));
    if ((is_full && (!wastes || PartOf(live, heap_limit_) >= 0.65)) || (ran_out && !live_))
      AddLiveHeap(urgency);
    if (RanOutOf("Requested array size") || (ran_out && live_ && !is_full)) AddLargeAllocation();
  }

  void AddLiveHeap(double urgency) {
    const Suspect* suspect = FirstSuspect(false);
    const std::string fill = live_ ? fmt::format("Live objects fill the heap: {} of at most {}.",
                                                 ReadableBytes(*live_), ReadableBytes(heap_limit_))
                                   : "The heap has run out, and its live objects could not be counted.";
    Add(urgency,
        {"live_heap",
         suspect == nullptr
             ? fill
             : fill + ' ' + suspect->summary + (suspect->allocated ? ' ' + suspect->allocated->summary : ""),
         suspect != nullptr
             ? fmt::format("Bound or clear {}. If all of it is needed, raise -Xmx.", suspect->owner)
         : census_.suspects
             ? "No one holder stands out. Compare two reports with diff to see what grows, or raise -Xmx."
             : "Ask for suspects, which names the field that holds them."});
  }

  void AddLargeAllocation() {
    const std::span<const StackFrame> frames = FailingFrames();
    const auto own =
        std::ranges::find_if(frames, [](const StackFrame& frame) { return !IsJdkName(frame.method); });
    const std::string where =
        frames.empty() ? "" : " at " + FrameText(own == frames.end() ? frames[0] : *own);
    Add(3.5, {"large_allocation",
              fmt::format("One allocation{} was too large.{}", where,
                          live_ ? fmt::format(" The heap has room: live objects take {} of at most {}.",
                                              ReadableBytes(*live_), ReadableBytes(heap_limit_))
                                : ""),
              "Check the size that is asked for there, which may come from damaged or foreign input. If it "
              "is right, work in pieces, or raise -Xmx."});
  }

  void JudgeContainer() {
    if (!process_.container) return;
    const std::uint64_t limit = process_.container->limit_bytes;
    std::uint64_t heap = 0;
    for (const MemoryPart& part : process_.parts)
      heap += part.kind.starts_with("heap_") && part.kind != "heap_aliases" ? part.bytes : 0;
    std::uint64_t charged = 0;
    std::uint64_t foreign = 0;
    for (const MemoryPart& part : process_.container->parts) {
      charged += part.kind == "droppable_cache" || part.kind == "page_cache" ? 0 : part.bytes;
      foreign += part.kind == "other_processes" || part.kind == "tmpfs" ? part.bytes : 0;
    }
    if (PartOf(foreign, limit) >= 0.3 && PartOf(charged, limit) >= 0.75)
      Add(1 + PartOf(foreign, limit),
          {"outside_heap",
           fmt::format("Other processes and files in tmpfs take {} of the container's {}.",
                       ReadableBytes(foreign), ReadableBytes(limit)),
           "Move those files to a disk, or give those processes a container of their own."});
    const std::uint64_t rest = Minus(charged, heap);
    if (process_.heap_limit_bytes + rest <= limit) return;
    // The rest grows a little with the load, and the libraries' code needs page cache.
    const std::uint64_t fitting =
        AlignDown(Minus(limit, rest + rest / 8 + std::max(limit / 20, 24 * kMebibyte)), 8 * kMebibyte);
    const bool helps = fitting >= std::max(16 * kMebibyte, (live_.value_or(0) + lost_) / 4 * 5);
    Add(helps && PartOf(rest, limit) < 0.6 ? 1.5 : 0.3,
        {"heap_too_large",
         fmt::format("The heap may grow to {}, and all else takes {}. Together they do not fit the "
                     "container's {}, so the kernel will kill the JVM before it runs out of heap.",
                     ReadableBytes(process_.heap_limit_bytes), ReadableBytes(rest), ReadableBytes(limit)),
         helps ? fmt::format("Start the JVM with -Xmx{}m.", fitting / kMebibyte)
               : fmt::format("Raise the container's limit to {} MiB, and keep the heap's size with -Xmx{}m.",
                             AlignUp(process_.heap_limit_bytes + rest + rest / 4, 32 * kMebibyte) / kMebibyte,
                             process_.heap_limit_bytes / kMebibyte)});
  }

  void JudgeMalloc() {
    const MemoryPart* free = process_.Find("malloc_free");
    if (free == nullptr || !Dominates(free->bytes, 0.25)) return;
    std::string remedy = free->count > 4U ? "Start the JVM with MALLOC_ARENA_MAX=2 in its environment. " : "";
    if (process_.trim_bytes > free->bytes / 4)
      remedy += fmt::format(
          "jcmd PID System.trim_native_heap would return {} now, and -XX:TrimNativeHeapInterval=60000 does "
          "so every minute, where the JDK has them.",
          ReadableBytes(*process_.trim_bytes));
    Add(PartOf(free->bytes, Resident()),
        {"malloc_free",
         fmt::format("malloc keeps memory that has been freed{}: {}. That is no leak.",
                     free->count > 1U ? fmt::format(", in {} arenas", *free->count) : "",
                     OfProcess(free->bytes)),
         remedy.empty() ? "It lies between blocks that are in use. An allocator that sorts blocks by size, "
                          "such as jemalloc, keeps less."
                        : std::string(Trim(remedy))});
  }

  void JudgeOutside() {
    const Suspect* suspect = FirstSuspect(true);
    const std::uint64_t buffers = census_.direct_buffers ? census_.direct_buffers->bytes : 0;
    if (PartOf(buffers, process_.direct_limit_bytes) >= 0.8)
      return Add(1 + PartOf(buffers, process_.direct_limit_bytes),
                 {"outside_heap",
                  fmt::format("Direct buffers take {} of at most {}.{}", ReadableBytes(buffers),
                              ReadableBytes(process_.direct_limit_bytes),
                              suspect == nullptr ? "" : ' ' + suspect->summary),
                  "Hold fewer of them, or raise -XX:MaxDirectMemorySize."});
    if (!report_.process) {
      if (suspect != nullptr && suspect->native_bytes > std::max(live_.value_or(0), kLeastToDominate))
        Add(0.5, {"outside_heap", suspect->summary, "Close or drop those objects."});
      return;
    }
    const std::uint64_t native =
        process_.BytesOf("malloc_in_use") + process_.BytesOf("malloc") + process_.BytesOf("unexplained");
    const std::uint64_t files = process_.BytesOf("mapped_files");
    const std::vector<NativeOwner> owners = census_.native_owners.value_or(std::vector<NativeOwner>());
    // Every JVM has some tens of megabytes of its own, and a large heap needs more.
    std::uint64_t of_jvm = 0;
    for (const NativeOwner& owner : owners) of_jvm += owner.owner == "HotSpot" ? owner.resident_bytes : 0;
    const bool is_usual = of_jvm * 2 > native && of_jvm < 4 * kLeastToDominate;
    const bool has_leak =
        !owners.empty() && owners[0].kind == "none" && owners[0].resident_bytes >= kLeastToDominate;
    if ((Dominates(native, 0.4) && !is_usual) || has_leak) {
      const bool is_named = !owners.empty() && !owners[0].summary.empty();
      Add(PartOf(native, Resident()), {"outside_heap",
                                       fmt::format("Native memory takes {}. {}", OfProcess(native),
                                                   is_named             ? owners[0].summary
                                                   : suspect != nullptr ? suspect->summary
                                                   : owners.empty()     ? "Its owners are not known."
                                                                        : "It has many small owners."),
                                       is_named ? owners[0].remedy
                                       : owners.empty() && report_.command != Command::kMemory
                                           ? "Ask for memory, which looks for them."
                                           : "Compare two reports with diff, to see whether it grows."});
    }
    if (Dominates(files, 0.4)) {
      const MappedFile& largest = process_.files.at(0);
      Add(PartOf(files, Resident()),
          {"outside_heap",
           fmt::format("Mapped files take {}. The largest is {}, with {}{}.", OfProcess(files), largest.path,
                       ReadableBytes(largest.bytes),
                       largest.holder.empty() ? "" : ", which " + largest.holder + " holds"),
           "The kernel can drop such pages unless they are dirty or in tmpfs, so they make the process look "
           "larger than it is. Unmap what is no longer needed."});
    }
  }

  void JudgeJvmsParts() {
    const auto part = [&](std::string_view kind) {
      return process_.Find(kind) != nullptr ? *process_.Find(kind) : MemoryPart{};
    };
    const auto fill = [](const MemoryPart& each) {
      return PartOf(each.used_bytes.value_or(0), each.limit_bytes.value_or(0));
    };
    const auto amount = [](const MemoryPart& each) {
      return ReadableBytes(each.used_bytes.value_or(each.bytes)) +
             (each.limit_bytes ? " of at most " + ReadableBytes(*each.limit_bytes) : "");
    };
    const MemoryPart classes = part("metaspace");
    const bool classes_ran_out = RanOutOf("Metaspace") || RanOutOf("class space");
    if (classes_ran_out || fill(classes) >= 0.9 ||
        (classes.bytes >= 2 * kLeastToDominate && Dominates(classes.bytes, 0.4)))
      Add(classes_ran_out        ? 3
          : fill(classes) >= 0.9 ? 1 + fill(classes)
                                 : PartOf(classes.bytes, Resident()),
          {"metaspace",
           classes.bytes == 0 ? "Metaspace, where classes are kept, has run out."
                              : fmt::format("Classes take {} in metaspace.", amount(classes)),
           fmt::format(
               "Ask for loaders, which shows what keeps each class loader alive. If all are needed, {}.",
               RanOutOf("class space")                  ? "raise -XX:CompressedClassSpaceSize"
               : classes.limit_bytes || classes_ran_out ? "raise -XX:MaxMetaspaceSize"
                                                        : "allow for them")});
    if (const MemoryPart code = part("code_cache"); fill(code) >= 0.8)
      Add(fill(code),
          {"code_cache",
           fmt::format("Compiled code takes {}. When that is full, the JVM stops compiling, and runs slowly.",
                       amount(code)),
           fmt::format("Start the JVM with -XX:ReservedCodeCacheSize={}m.",
                       std::max<std::uint64_t>(2 * *code.limit_bytes / kMebibyte, 64))});
    const MemoryPart stacks = part("thread_stacks");
    if (RanOutOf("native thread")) {
      Add(3, {"threads",
              fmt::format("No further thread could be started{}.",
                          report_.threads
                              ? fmt::format(", beside the {} that run", Grouped(report_.threads->size()))
                              : ""),
              "Bound the pool that starts them. If all are needed, raise the limit on processes (pids.max, "
              "ulimit -u)."});
    } else if (Dominates(stacks.bytes, 0.35)) {
      Add(PartOf(stacks.bytes, Resident()),
          {"threads",
           fmt::format("The stacks of {} threads take {}.", Grouped(stacks.count.value_or(0)),
                       OfProcess(stacks.bytes)),
           "Ask for threads to see what they are, and bound the pool that starts them."});
    }
  }

  void AddHealthy() {
    const std::string container = process_.container
                                      ? fmt::format(", and the container uses {} of {}",
                                                    ReadableBytes(process_.container->working_set_bytes),
                                                    ReadableBytes(process_.container->limit_bytes))
                                      : "";
    Add(0, {"healthy",
            fmt::format("Nothing is near its limit, and nothing outside the heap stands out. Live objects "
                        "take {} of at most {}{}.{}",
                        ReadableBytes(*live_), ReadableBytes(heap_limit_), container,
                        census_.suspects && !census_.suspects->empty()
                            ? " The suspects are only the largest holders."
                            : ""),
            "If memory grows over time, save two reports as JSON, and compare them with diff."});
  }

  const Report& report_;
  const Census& census_;
  const ProcessMemory process_;
  std::uint64_t heap_limit_ = 0;
  std::optional<std::uint64_t> live_;
  std::uint64_t lost_ = 0;
  std::vector<std::pair<double, Diagnosis>> found_;
};

}  // namespace

void AddDiagnoses(Report& report) {
  if (IsAlarm(report.trigger) || report.command == Command::kMemory || report.command == Command::kSuspects ||
      report.census.suspects)
    report.diagnoses = Doctor(report).Run();
}

Diagnosis DiagnosisOf(const RegionWaste& waste, std::string_view collector) {
  const std::string flag = collector == "Shenandoah"
                               ? "-XX:+UnlockExperimentalVMOptions -XX:ShenandoahRegionSize"
                               : "-XX:G1HeapRegionSize";
  return {"region_waste",
          fmt::format("{} of the heap is lost, because {} have whole regions of {} to themselves. {} holds "
                      "most of them, such as a {} of {}.",
                      ReadableBytes(waste.bytes), Counted(waste.count, "large array", "large arrays"),
                      ReadableBytes(waste.region_bytes), waste.holder, waste.class_name,
                      ReadableBytes(waste.usual_bytes)),
          waste.better_region_bytes
              ? fmt::format("Start the JVM with {}={}m, or make the arrays smaller.", flag,
                            *waste.better_region_bytes / kMebibyte)
              : "Make the arrays a little smaller than a multiple of the region, or use another collector."};
}

}  // namespace heapcensus
