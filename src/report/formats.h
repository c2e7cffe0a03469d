#pragma once

#include <string>

#include "heapcensus/report.h"
#include "request/spelling.h"

namespace heapcensus {

/// Where a report is shown. A terminal obeys some characters, so JSON for one is plain ASCII.
enum class Display { kFile, kTerminal, kColourTerminal };

std::string FormatReport(const Report& report, Format format, Display display = Display::kFile,
                         Spelling spelling = Spelling::kRequest);
std::string FormatText(const Report& report, Display display = Display::kFile,
                       Spelling spelling = Spelling::kRequest);
/// One step a line.
std::string FormatText(const RootPath& path);
/// One line, with its line feed.
std::string FormatJson(const Report& report, Display display = Display::kFile);
/// A page that is served has a `menu` at its top, in HTML, and its classes and objects are links.
std::string FormatHtml(const Report& report, Spelling spelling = Spelling::kRequest,
                       std::string_view menu = {});
/// For text and for attribute values.
std::string HtmlEscaped(std::string_view text);
/// What every page starts with. It allows nothing to be loaded from elsewhere.
std::string HtmlHead(std::string_view title);
std::string FormatCollapsed(const Report& report);
std::string FormatPprof(const Report& report);
std::string FormatPrometheus(const Report& report);

/// Reads what FormatJson wrote, in this release or an earlier one. Throws a Failure.
Report ParseReport(std::string_view json);

/// How the control socket tells of a failure in JSON: one line.
std::string FormatJsonError(const Status& failure);
/// Nothing if the line is something else.
std::optional<Status> ParseJsonError(std::string_view json);

std::string_view NameOf(Trigger trigger);
std::optional<Trigger> TriggerNamed(std::string_view name);

}  // namespace heapcensus
