#include "wording/native_text.h"

#include <fmt/format.h>

#include <array>

#include "base/java_names.h"
#include "base/text.h"
#include "wording/route_text.h"
#include "wording/suspect_text.h"

namespace heapcensus {
namespace {

std::string HowToFree(std::string_view owner) {
  if (owner.starts_with("java.util.zip."))
    return "Close each stream, or call end(), as soon as it is done with.";
  if (owner.starts_with("jdk.internal.foreign."))
    return "An arena frees nothing until it is closed, or until an automatic one is garbage. Use "
           "Arena.ofConfined() for each call, in a try-with-resources.";
  if (owner.starts_with("java.nio.Direct")) return "Reuse the buffers, since only a collection frees them.";
  return "If it grows, close those objects when they are done with, as a try-with-resources does.";
}

}  // namespace

NativeOwner OwnerOf(const native::BlockOwners::Owner& owner, std::uint64_t objects, bool is_large) {
  using Kind = native::BlockOwners::Kind;
  constexpr std::array kKinds{"java", "cleaner", "library", "jvm", "none"};
  NativeOwner row{kKinds.at(static_cast<std::size_t>(owner.kind)), owner.name, owner.blocks.count,
                  owner.blocks.bytes, owner.resident_bytes};
  if (objects + owner.heads > 0) row.objects = objects + owner.heads;
  if (!is_large) return row;
  const std::string amount = ReadableBytes(row.bytes) + " outside the heap" +
                             (row.resident_bytes * 10 < row.bytes * 9
                                  ? fmt::format(" ({} resident)", ReadableBytes(row.resident_bytes))
                                  : "");
  const std::string count = Counted(row.objects.value_or(0), "object", "objects");
  if (owner.kind == Kind::kJava) {
    row.summary = fmt::format("{} holds {}, in {}.", owner.name, amount, count);
    row.remedy = HowToFree(owner.name);
  } else if (owner.kind == Kind::kCleaner) {
    row.summary = fmt::format("{} waits for a collection, in {} of {} that died without being closed.",
                              amount, count, owner.name);
    row.remedy = HowToFree(owner.name);
  } else if (owner.kind == Kind::kNone) {
    row.summary = fmt::format("At least {} has leaked: nothing points to it. It hangs from {}: {}.", amount,
                              count, owner.name);
    row.remedy = owner.name.starts_with("blocks of ")
                     ? "Find the code that allocates blocks of that size and never frees them; "
                       "async-profiler's nativemem event shows it."
                     : "Close the Java objects that stand for these, as a try-with-resources does. Dropping "
                       "them frees nothing.";
  } else {
    row.summary = fmt::format("{} is held by {}.", amount, owner.name);
    row.remedy = owner.name.starts_with("threads")
                     ? "Old pointers on a stack may only seem to hold it, so it may have leaked. Compare two "
                       "reports with diff, to see whether it grows."
                 : owner.kind == Kind::kJvm
                     ? "To see which part of the JVM it is, start with -XX:NativeMemoryTracking=summary, and "
                       "run jcmd PID VM.native_memory."
                     : "Look at that library's caches and pools.";
  }
  return row;
}

RegionWaste WasteOf(const RegionLoss& loss, const LiveHeap& live) {
  RegionWaste waste{loss.region_bytes, loss.tails.size(), loss.bytes};
  if (!loss.holder) return waste;
  return {waste.region_bytes,
          waste.count,
          waste.bytes,
          0,
          live.ClassName(loss.usual),
          live.BytesOf(loss.usual),
          NameOf(*loss.holder),
          PathOf(loss.holder->route),
          loss.better_region_bytes};
}

}  // namespace heapcensus
