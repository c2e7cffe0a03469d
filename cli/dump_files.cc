#include "cli/dump_files.h"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <string_view>
#include <utility>

#include "base/failure.h"
#include "base/text.h"
#include "cli/status_line.h"
#include "dumps/dump_report.h"
#include "request/grammar.h"

namespace heapcensus::cli {

bool NamesDump(const std::string& operand) {
  const std::string name = Lowercase(operand);
  return name.ends_with(".hprof") || name.ends_with(".hprof.gz") || dumps::IsDump(operand);
}

Answer AskDump(const std::string& path, Query query) {
  const Request& request = query.request;
  const CommandSpec& spec = SpecOf(request.command);
  if (NamesTrigger(request) || request.command == Command::kDump ||
      (spec.kind != CommandKind::kCensus && request.command != Command::kThreads)) {
    throw Failure(StatusCode::kBadRequest, "{} needs a running JVM, and {} is a heap dump; give a pid",
                  NamesTrigger(request) ? "a trigger" : spec.name, path);
  }
  std::error_code absent;
  if (std::filesystem::equivalent(path, request.file, absent))
    throw Failure(StatusCode::kBadRequest, "{} is the dump itself; give -f another file", request.file);
  const std::string name = path == "-" ? "standard input" : path;
  StatusLine line;
  const dumps::Progress progress = [&](std::string_view activity, double part) {
    line.Show(fmt::format("{} {}{}", activity, name, part > 0 ? fmt::format(", {:.0f}%", part * 100) : ""));
  };
  const dumps::DumpFile file(path, progress);
  return dumps::AnalyseDump(file.bytes(), name, std::move(query), progress);
}

}  // namespace heapcensus::cli
