// Any file is analysed or refused.

#include "base/failure.h"
#include "hprof/reader/dump_report.h"
#include "report/formats.h"
#include "test/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace heapcensus;
  constexpr std::array kRequests{"suspects,values,format=html", "threads,sort=retained", "objects,values",
                                 "format=json", "waste,values"};
  const Task task = TaskOf(*ParseRequest(kRequests.at(size % kRequests.size())), Trigger::kFile);
  hprof::Dump dump{"input", {TextOf(data, size)}};
  const auto answer = GuardedResult([&] { return hprof::AnalyseDump(dump, task, [](auto, auto) {}); });
  Require(answer.ok() ? FormatText(answer->report).find('\x1b') == std::string::npos
                      : answer.status().code() == StatusCode::kBadRequest);
  return 0;
}
