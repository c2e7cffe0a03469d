#include "agent/core/delivery.h"

#include <sys/stat.h>
#include <unistd.h>

#include <set>

#include "base/failure.h"
#include "base/text.h"
#include "gzip/gzip.h"
#include "output/destination.h"
#include "report/formats.h"
#include "request/file_pattern.h"
#include "request/grammar.h"

namespace heapcensus::agent {
namespace {

/// A page is of no use in a log, so all but JSON becomes text.
bool Rescue(const Report& report, const Request& request) {
  StreamOutput error(STDERR_FILENO, "stderr");
  return WriteReport(report, FormatOf(request) == Format::kJson ? Format::kJson : Format::kText, error).ok();
}

Status WriteAsFile(const Report& report, Format format, Output& output) {
  if (format != Format::kPprof) return WriteReport(report, format, output);
  return Guarded([&] {
    ThrowIfFailed(output.Write(Gzip(FormatReport(report, format))));
    ThrowIfFailed(output.Finish());
  });
}

}  // namespace

std::string Delivery::PathFor(const std::string& time, const std::string& pattern) {
  const std::lock_guard lock(writing_);
  const bool numbered = ExpandFilePattern(pattern, {0, "", 1}) != ExpandFilePattern(pattern, {0, "", 2});
  return ExpandFilePattern(pattern, {getpid(), FileTime(time), numbered ? ++numbered_reports_ : 0});
}

std::string PathNow(std::string_view pattern) {
  return ExpandFilePattern(pattern, {getpid(), FileTime(""), 0});
}

std::string Delivery::Deliver(const Report& report, const Request& request) {
  const std::lock_guard lock(writing_);
  // Opened only now, so that no empty file stands there while others may share or rotate it.
  std::string path = PathFor(report.time, request.file);
  const auto output = OpenDestination(request, path);
  const Status written = output.ok() ? WriteAsFile(report, FormatOf(request), **output) : output.status();
  if (written.ok()) return path;
  const bool saved = Lowercase(request.file) != "stderr" && Rescue(report, request);
  throw Failure(written.code(), "{}{}", written.message(), saved ? " (the report is on standard error)" : "");
}

void Delivery::Deliver(const std::vector<History::Entry>& entries) {
  const std::lock_guard lock(writing_);
  Status failure;
  // A blocked pipe would take its whole patience again for each report.
  std::set<const Request*> failed;
  bool stderr_works = true;
  for (const History::Entry& entry : entries) {
    const Report report = ParseReport(entry.json);
    if (failed.contains(entry.request.get())) {
      stderr_works = stderr_works && Rescue(report, *entry.request);
    } else if (const Status status = Guarded([&] { Deliver(report, *entry.request); }); !status.ok()) {
      failed.insert(entry.request.get());
      failure = status;
    }
  }
  ThrowIfFailed(failure);
}

Status CheckDestination(const Request& request) {
  return Guarded([&] {
    // Opening a named pipe would show its reader an end of file.
    const std::string path = PathNow(request.file);
    struct stat file {};
    if (stat(path.c_str(), &file) == 0 && S_ISFIFO(file.st_mode)) return;
    ThrowIfFailed(OpenDestination(request, path).status());
  });
}

}  // namespace heapcensus::agent
