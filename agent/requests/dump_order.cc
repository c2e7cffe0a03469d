#include "agent/requests/dump_order.h"

#include <fmt/format.h>

#include <chrono>

#include "base/failure.h"
#include "base/text.h"
#include "hprof/writer/write_dump.h"
#include "request/grammar.h"

namespace heapcensus::agent {
namespace {

// The helper costs the JVM memory for as long as it waits.
constexpr std::chrono::seconds kSlowestDumpReader{30};

}  // namespace

void RequireDumpFile(const Request& request) {
  if (NamesStream(request))
    throw Failure(
        StatusCode::kBadRequest,
        "a dump cannot go to the JVM's own output; name a file, as in file:/dumps/heap-%p.hprof.gz");
}

DumpOrder::DumpOrder(AgentContext& context, const Request& request, int pipe)
    : contents_(!request.values   ? hprof::Contents::kNone
                : request.secrets ? hprof::Contents::kAll
                                  : hprof::Contents::kMasked),
      descriptor_(pipe) {
  if (pipe >= 0) return;
  RequireDumpFile(request);
  name_ = context.delivery.PathFor("", request.file);
  descriptor_ = file_.emplace(name_, request.mode.value_or(0600), false).descriptor();
}

void DumpOrder::AddTo(Task& task) const {
  const auto write = [this](LiveHeap& live) {
    // Measuring itself shows the JVM's process that the helper has not hung.
    hprof::DumpSink sink(descriptor_, name_, IsGzipName(name_) ? 1 : 0, kSlowestDumpReader,
                         [&] { live.supervisor.NotePeakMemory(); });
    const std::uint64_t arrays_cut = hprof::WriteDump(live, contents_, sink);
    return WrittenDump{sink.written_bytes(), arrays_cut};
  };
  task.dump = {write, descriptor_, contents_ != hprof::Contents::kNone};
}

std::string DumpOrder::Finish(const Answer& answer) {
  const Report& report = answer.report;
  if (!answer.dump)
    throw Failure(StatusCode::kOverBudget, "no dump was written: {}",
                  report.warnings.empty() ? "there was no room for it" : report.warnings.back());
  if (file_) file_->PutInPlace();
  constexpr std::array kContents{"without their values", "with their values (credentials masked)",
                                 "with their values and credentials"};
  return fmt::format(
      "Dumped {} ({}) {}{}. The JVM was paused for {}.{}",
      Counted(report.census.totals.count, "live object", "live objects"),
      ReadableBytes(report.census.totals.bytes), kContents.at(static_cast<std::size_t>(contents_)),
      file_ ? fmt::format(" to {}, in {}", name_, ReadableBytes(answer.dump->bytes)) : "",
      ReadableTime(Millis(report.pause_ms)),
      answer.dump->arrays_cut == 0
          ? ""
          : fmt::format(" WARNING: the format holds at most 4 GiB of an array, so {} cut short.",
                        Counted(answer.dump->arrays_cut, "array is", "arrays are")));
}

}  // namespace heapcensus::agent
