// Any file is analysed or refused.

#include "base/failure.h"
#include "dumps/dump_report.h"
#include "report/formats.h"
#include "test/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace heapcensus;
  constexpr std::array kRequests{"suspects,values,format=html", "threads,sort=retained", "objects,values",
                                 "format=json", "waste,values"};
  const Query query = QueryOf(*ParseRequest(kRequests.at(size % kRequests.size())), Trigger::kFile);
  const auto answer = GuardedResult(
      [&] { return dumps::AnalyseDump(TextOf(data, size), "input", query, [](auto, auto) {}); });
  Require(answer.ok() ? FormatText(answer->report).find('\x1b') == std::string::npos
                      : answer.status().code() == StatusCode::kBadRequest);
  return 0;
}
