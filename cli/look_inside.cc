#include "cli/look_inside.h"

#include <filesystem>

#include "base/text.h"
#include "cli/ask.h"
#include "cli/present.h"
#include "explore/answer_text.h"
#include "explore/relations.h"
#include "heapcensus/output.h"
#include "output/diagnostics.h"
#include "output/spare_file.h"

namespace heapcensus::cli {
namespace {

constexpr std::uint32_t kMostRows = 1'000'000'000;

std::unique_ptr<OpenDump> DumpOf(const std::string& target, Arguments arguments, const DumpOptions& options) {
  if (NamesFile(target)) return std::make_unique<OpenDump>(target, options);
  arguments.Take("own");
  const std::string request = arguments.RequestText("dump");
  DumpReceiver receiver;
  std::error_code absent;
  std::string name = target;
  if (std::filesystem::is_socket(target, absent)) {
    AskSocket(target, request, &receiver);
  } else {
    const JvmProcess jvm = FindJvm(target);
    name = fmt::format("{} (pid {})", jvm.main, jvm.pid);
    AskJvm(jvm, request, &receiver);
  }
  return std::make_unique<OpenDump>(receiver.TakeScratchFile(), name, options);
}

/// Where an answer goes, and in which format.
class Outlet {
 public:
  Outlet(Arguments& arguments, bool has_csv) : path_(arguments.Take("file").value_or("stdout")) {
    const std::string extension = Lowercase(std::filesystem::path(path_).extension().string());
    format = Lowercase(arguments.Take("format").value_or(
        extension == ".json" || extension == ".csv" ? extension.substr(1) : "text"));
    if (format == "table" && has_csv) format = "text";
    if (format != "text" && format != "json" && !(has_csv && format == "csv"))
      throw Failure(StatusCode::kBadRequest, "{} writes {}, not {}", arguments.command,
                    has_csv ? "text, json or csv" : "text or json", format);
    if (path_ == "stdout") return;
    std::error_code absent;
    if (std::filesystem::equivalent(path_, arguments.operands.back(), absent))
      throw Failure(StatusCode::kBadRequest, "{} is the dump itself; give -f another file", path_);
    SpareFile trial(path_, 0600, false);
  }

  Display display() const {
    return path_ == "stdout" && isatty(STDOUT_FILENO) == 1 ? Display::kTerminal : Display::kFile;
  }

  void Write(std::string_view text) const {
    if (path_ == "stdout") return Print(text);
    SpareFile file(path_, 0600, false);
    ThrowIfFailed(StreamOutput(file.descriptor(), path_, kNoTimeLimit).Write(text));
    file.PutInPlace();
  }

  std::string format;

 private:
  std::string path_;
};

}  // namespace

void AllowOnlyForLookingInside(const Arguments& arguments) {
  arguments.AllowOnly(
      {"values", "secrets", "own", "timeout", "maxmemory", "maxpause", "no-values", "no-secrets"});
}

Inside::Inside(const std::string& target, Arguments arguments, const DumpOptions& options)
    : request(arguments.ToRequest("histogram")),
      file(DumpOf(target, std::move(arguments), options)),
      browser(file->dump, request, file->Progress()) {}

void Inspect(Arguments arguments) {
  if (arguments.operands.size() != 2)
    throw Failure(StatusCode::kBadRequest,
                  "inspect takes an object's identifier or a class, and a dump, as in heapcensus inspect "
                  "0x7ff3a0 heap.hprof");
  const DumpOptions options(arguments);
  const Outlet outlet(arguments, false);
  const std::uint32_t rows = arguments.TakeNumber("top", 0, kMostRows).value_or(Request().top);
  const explore::Paging paging{rows == 0 ? kMostRows : rows,
                               arguments.TakeNumber("page", 1, kMostRows).value_or(1)};
  AllowOnlyForLookingInside(arguments);
  Inside inside(arguments.operands[1], arguments, options);
  explore::ObjectPage page = inside.browser.Inspect(arguments.operands[0], paging);
  inside.file->ClearProgress();
  if (inside.file->dump.is_beside_jvm)
    page.warnings.emplace_back(
        "objects move in a running JVM, so identifiers hold only within one dump; to follow them, use "
        "explore, or write a dump and ask that");
  outlet.Write(outlet.format == "json" ? FormatJson(page, outlet.display())
                                       : FormatText(page, paging, "--page"));
}

void Query(Arguments arguments) {
  constexpr std::uint32_t kRowsOfATable = 1000;
  if (arguments.operands.size() != 2)
    throw Failure(StatusCode::kBadRequest,
                  "query takes a statement in quotes, and a dump or a pid, as in heapcensus query 'SELECT * "
                  "FROM classes' heap.hprof. {}",
                  explore::SqlSummary());
  const DumpOptions options(arguments);
  const Outlet outlet(arguments, true);
  std::uint64_t rows =
      arguments.TakeNumber("top", 0, kMostRows).value_or(outlet.format == "text" ? kRowsOfATable : 0);
  if (rows == 0) rows = kMostRows;
  const std::uint32_t page = arguments.TakeNumber("page", 1, kMostRows).value_or(1);
  AllowOnlyForLookingInside(arguments);
  Inside inside(arguments.operands[1], arguments, options);
  const explore::QueryResult result = inside.browser.Query(arguments.operands[0], (page - 1) * rows, rows);
  inside.file->ClearProgress();
  outlet.Write(outlet.format == "json"  ? FormatJson(result, outlet.display())
               : outlet.format == "csv" ? FormatCsv(result, outlet.display())
                                        : FormatTable(result));
  if (outlet.format == "json") return;
  for (const auto* remarks : {&result.warnings, &result.notes})
    std::ranges::for_each(*remarks, [](const std::string& each) { Diagnose(each); });
  if (result.has_more)
    Diagnose(fmt::format("there are more rows; --page {} has the next, and --top 0 all", page + 1));
}

}  // namespace heapcensus::cli
