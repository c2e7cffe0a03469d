#include "cli/saved.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/descriptor.h"
#include "base/failure.h"
#include "base/text.h"
#include "cli/dump_files.h"
#include "cli/present.h"
#include "report/growth.h"
#include "report/saved_reports.h"
#include "request/class_pattern.h"
#include "request/grammar.h"

namespace heapcensus::cli {
namespace {

constexpr std::size_t kLargestFile = std::size_t{1} << 30;

std::vector<Report> Read(const std::string& path, const Request& request) {
  std::error_code absent;
  if (std::filesystem::equivalent(path, request.file, absent)) {
    throw Failure(StatusCode::kBadRequest, "{} is the saved report itself; give -f another file",
                  request.file);
  }
  const Descriptor file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const std::uintmax_t size = std::filesystem::file_size(path, absent);
  std::string bytes;
  std::array<char, 65536> buffer{};
  for (ssize_t length = 1; length != 0;) {
    if (std::max<std::uintmax_t>(absent ? 0 : size, bytes.size()) > kLargestFile) {
      throw Failure(StatusCode::kBadRequest,
                    "{} is over {}; pick out its reports first, with grep '\"schema\":'", path,
                    ReadableBytes(kLargestFile));
    }
    length = file.valid() ? read(file.get(), buffer.data(), buffer.size()) : -1;
    if (length < 0)
      throw Failure(StatusCode::kIoError, "cannot read {}: {}; give a saved JSON report", path,
                    ErrnoText(errno));
    bytes.append(buffer.data(), static_cast<std::size_t>(length));
  }
  return ReadSavedReports(bytes, path == "-" ? "standard input" : path);
}

/// With all its classes, and the sizes of its fields.
Report ReportOnDump(const std::string& path, const DumpOptions& options) {
  Request request;
  request.format = Format::kJson;
  request.top = request.depth = 0;
  return OpenDump(path, options).Ask(TaskOf(request, Trigger::kFile)).report;
}

std::vector<Report> ReadCensuses(const std::string& path, const Request& request,
                                 const DumpOptions& options) {
  if (LooksLikeDump(path)) return {ReportOnDump(path, options)};
  std::vector<Report> reports = Read(path, request);
  std::erase_if(
      reports, [](const Report& report) { return !report.has_census && report.command != Command::kMemory; });
  if (reports.empty())
    throw Failure(StatusCode::kBadRequest, "{} has no report that counts the heap; save a histogram", path);
  return reports;
}

Baseline Filtered(const Report& report, const Request& request) {
  const auto any = [](const std::vector<std::string>& patterns, const ClassRow& row) {
    return std::any_of(patterns.begin(), patterns.end(),
                       [&](auto& text) { return ClassPattern(text).Matches(row.name); });
  };
  Baseline baseline = BaselineOf(report);
  std::erase_if(baseline.rows, [&](const ClassRow& row) {
    return (!request.include.empty() && !any(request.include, row)) || any(request.exclude, row);
  });
  return baseline;
}

}  // namespace

void Render(const Arguments& arguments) {
  arguments.AllowOnly({"file", "format", "mode"});
  if (arguments.operands.size() != 1)
    throw Failure(StatusCode::kBadRequest, "render takes one file, or - for standard input");
  const Request request = arguments.ToRequest("");
  const std::vector<Report> reports = Read(arguments.operands[0], request);
  Present(reports, request, reports.back().jvm.pid);
}

void Diff(Arguments arguments) {
  const DumpOptions options(arguments);
  arguments.AllowOnly({"file", "format", "mode", "top", "sort", "include", "exclude"});
  const std::vector<std::string>& files = arguments.operands;
  if (files.empty() || files.size() > 2)
    throw Failure(StatusCode::kBadRequest, "diff takes two files, or one with several reports");
  const Request request = arguments.ToRequest("");
  const std::vector<Report> first = ReadCensuses(files.front(), request, options);
  const Report after = files.size() == 1 ? first.back() : ReadCensuses(files.back(), request, options).back();
  // A file may be shared by several JVMs and requests.
  const auto before =
      files.size() == 2 ? first.end() - 1 : std::find_if(first.begin(), first.end(), [&](const Report& r) {
        return r.jvm.pid == after.jvm.pid && r.jvm.main == after.jvm.main && r.command == after.command &&
               r.shallow == after.shallow;
      });
  if (files.size() == 1 && before == first.end() - 1) {
    throw Failure(StatusCode::kBadRequest, "{} has only one {} report of its last JVM; give a second file",
                  files[0], SpecOf(after.command).name);
  }

  Report diff;
  diff.command = Command::kDiff;
  diff.has_census = false;
  diff.trigger = after.trigger;
  diff.time = after.time;
  diff.jvm = after.jvm;
  for (const Report* report : {&*before, &after}) {
    if (!report->complete && !report->warnings.empty())
      diff.warnings.push_back("one of the two is incomplete: " + report->warnings.front());
  }
  if (after.trigger != Trigger::kFile &&
      (before->jvm.pid != after.jvm.pid || before->jvm.main != after.jvm.main)) {
    diff.notes.push_back(
        fmt::format("the report before is of another JVM: {} (pid {})", before->jvm.main, before->jvm.pid));
  }
  if (!before->census.fields && after.command != Command::kMemory &&
      (!BaselineOf(*before).has_all_rows || !BaselineOf(after).has_all_rows)) {
    diff.notes.emplace_back(
        "only classes that both reports list are compared; save reports with top:0 to compare all");
  }
  if (before->time > after.time)
    diff.warnings.emplace_back("the first report is the later one, so growth shows as a loss");
  AddGrowth(Filtered(*before, request), Filtered(after, request), request, diff);
  Present({diff}, request, after.jvm.pid);
}

}  // namespace heapcensus::cli
