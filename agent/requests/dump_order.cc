#include "agent/requests/dump_order.h"

#include <fmt/format.h>

#include <chrono>

#include "base/failure.h"
#include "base/text.h"
#include "hprof/write_dump.h"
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

DumpOrder::DumpOrder(Desk& desk, const Request& request, int pipe)
    : values_(request.values), descriptor_(pipe) {
  if (pipe >= 0) return;
  RequireDumpFile(request);
  name_ = desk.delivery.PathFor("", request.file);
  descriptor_ = file_.emplace(name_, request.mode.value_or(0600), false).descriptor();
}

void DumpOrder::AddTo(Query& query) const {
  const auto write = [this](Passes& passes) {
    // Measuring itself shows the JVM's process that the helper has not hung.
    hprof::DumpSink sink(descriptor_, name_, IsGzipName(name_), kSlowestDumpReader,
                         [&] { passes.live().supervisor.NotePeakMemory(); });
    hprof::WriteDump(passes, values_, sink);
    return sink.written_bytes();
  };
  query.dump = {write, descriptor_, values_};
}

std::string DumpOrder::Finish(const Answer& answer) {
  const Report& report = answer.report;
  if (!answer.dump_bytes)
    throw Failure(StatusCode::kOverBudget, "no dump was written: {}",
                  report.warnings.empty() ? "there was no room for it" : report.warnings.back());
  if (file_) file_->PutInPlace();
  return fmt::format("Dumped {} ({}) {} their values{}. The JVM was paused for {}.",
                     Counted(report.census.totals.count, "live object", "live objects"),
                     ReadableBytes(report.census.totals.bytes), values_ ? "with" : "without",
                     file_ ? fmt::format(" to {}, in {}", name_, ReadableBytes(*answer.dump_bytes)) : "",
                     ReadableTime(Millis(report.pause_ms)));
}

}  // namespace heapcensus::agent
