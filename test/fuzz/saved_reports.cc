// Any file is read or refused, and what is read can be shown in every format and compared.

#include "report/saved_reports.h"

#include "base/failure.h"
#include "report/formats.h"
#include "report/growth.h"
#include "test/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace heapcensus;
  const auto reports = GuardedResult([&] { return ReadSavedReports(TextOf(data, size), "input"); });
  Require(reports.ok() || reports.status().code() == StatusCode::kBadRequest);
  if (!reports.ok()) return 0;
  for (Report report : *reports) {
    const std::string json = FormatJson(report);
    Require(FormatJson(ParseReport(json)) == json);
    Require(FormatText(report).find('\x1b') == std::string::npos);
    const std::string page = FormatHtml(report);
    Require(page.find("<script") == page.rfind("<script"));
    Require((FormatCollapsed(report) + FormatPrometheus(report)).find('\x1b') == std::string::npos);
    if (report.shallow == reports->front().shallow)
      AddGrowth(BaselineOf(reports->front()), BaselineOf(report), {}, report);
  }
  return 0;
}
