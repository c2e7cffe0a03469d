#include <algorithm>
#include <array>

#include "base/failure.h"
#include "report/formats.h"
#include "request/grammar.h"

namespace heapcensus {
namespace {

constexpr std::array kTriggerNames{"attach", "signal", "api",   "oom",    "threshold", "interval",
                                   "exit",   "socket", "enter", "return", "file",      "container"};

}  // namespace

std::string_view NameOf(Trigger trigger) { return kTriggerNames.at(static_cast<std::size_t>(trigger)); }

std::optional<Trigger> TriggerNamed(std::string_view name) {
  const auto* found = std::find(kTriggerNames.begin(), kTriggerNames.end(), name);
  if (found == kTriggerNames.end()) return std::nullopt;
  return static_cast<Trigger>(found - kTriggerNames.begin());
}

std::string FormatReport(const Report& report, Format format, Display display, Spelling spelling) {
  if (format == Format::kText) return FormatText(report, display, spelling);
  if (format == Format::kJson) return FormatJson(report, display);
  if (format == Format::kHtml) return FormatHtml(report, spelling);
  if ((!report.has_census && !(report.process && format == Format::kPrometheus)) ||
      report.command == Command::kHelp) {
    throw Failure(StatusCode::kBadRequest, "{} shows a heap's figures, and this report has none; use text",
                  NameOf(format));
  }
  if (format == Format::kPprof) return FormatPprof(report);
  return format == Format::kCollapsed ? FormatCollapsed(report) : FormatPrometheus(report);
}

Status WriteReport(const Report& report, Format format, Output& output) {
  return Guarded([&] {
    ThrowIfFailed(output.Write(FormatReport(report, format)));
    ThrowIfFailed(output.Finish());
  });
}

}  // namespace heapcensus
