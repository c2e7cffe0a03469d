#include "cli/dump_files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>
#include <fstream>

#include "base/failure.h"
#include "base/text.h"
#include "cli/unpack.h"
#include "hprof/reader/dump_report.h"
#include "request/grammar.h"
#include "request/values.h"
#include "system/scratch_file.h"

namespace heapcensus::cli {
namespace {

// A smaller dump is read in less time than its index is worth.
constexpr std::uint64_t kLargeDumpBytes = 16 << 20;

std::string IndexFolder() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && *cache == '/') return std::string(cache) + "/heapcensus/index";
  const char* home = std::getenv("HOME");
  return home != nullptr && *home == '/' ? std::string(home) + "/.cache/heapcensus/index" : "";
}

/// Changes whenever the file does. Empty for a pipe.
std::string KeyOf(const Descriptor& file) {
  struct stat status {};
  if (fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return "";
  return fmt::format("{} {} {} {}.{} {}.{} ", status.st_dev, status.st_ino, status.st_size,
                     status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_ctim.tv_sec,
                     status.st_ctim.tv_nsec);
}

}  // namespace

DumpOptions::DumpOptions(Arguments& arguments)
    : member(arguments.Take("member").value_or("")),
      with_unrooted(arguments.Take("unrooted") == "on"),
      keeps_index(arguments.Take("index") != "off") {
  const std::optional<std::string> limit = arguments.Take("indexlimit");
  const std::optional<std::uint64_t> bytes = limit ? ParseSize(*limit) : index_limit_bytes;
  if (!bytes) throw Failure(StatusCode::kBadRequest, "--indexlimit takes a size, as in --indexlimit 2g");
  index_limit_bytes = *bytes;
}

bool LooksLikeDump(const std::string& operand) {
  const std::string name = Lowercase(operand);
  std::error_code absent;
  return name.ends_with(".hprof") || name.ends_with(".hprof.gz") ||
         (std::filesystem::is_regular_file(operand, absent) &&
          StartsLikeDump(Descriptor(open(operand.c_str(), O_RDONLY | O_CLOEXEC))));
}

bool NamesFile(const std::string& operand) {
  std::error_code absent;
  const std::filesystem::file_status file = std::filesystem::status(operand, absent);
  // A JVM is often called by its jar, from the folder in which that lies.
  if (is_socket(file) || operand.ends_with(".jar") || operand.ends_with(".war")) return false;
  const bool is_pid = operand.find_first_not_of("0123456789") == std::string::npos;
  return operand == "-" || LooksLikeDump(operand) || (!is_pid && (is_regular_file(file) || is_fifo(file)));
}

OpenDump::OpenDump(const std::string& path, const DumpOptions& options)
    : dump{path == "-" ? "standard input" : path, {}} {
  Descriptor file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.valid())
    throw Failure(StatusCode::kIoError, "cannot read {}: {}; check the path", path, ErrnoText(errno));
  const std::string key = KeyOf(file);
  const std::vector<Descriptor> files = UnpackDump(std::move(file), dump.name, options.member, Progress());
  Map(files, key.empty() ? "" : key + options.member, options);
}

OpenDump::OpenDump(Descriptor taken, const std::string& name, const DumpOptions& options) : dump{name, {}} {
  std::vector<Descriptor> files;
  files.push_back(std::move(taken));
  Map(files, "", options);
  dump.is_beside_jvm = true;
  // Should the container run out of memory all the same, the kernel is to choose this process.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
}

void OpenDump::Map(const std::vector<Descriptor>& files, std::string key, const DumpOptions& options) {
  dump.bytes = file_.emplace(files, dump.name).bytes();
  dump.with_unrooted = options.with_unrooted;
  if (dump.bytes.all.size() < kLargeDumpBytes) return;
  const bool keeps = options.keeps_index && !key.empty();
  // The header has the time of the dump.
  key += dump.bytes.all.substr(0, 32);
  for (const hprof::Stretch& each : dump.bytes.files) key += fmt::format(" {}", each.end);
  dump.index =
      hprof::IndexStore({keeps ? IndexFolder() : "", key, TemporaryFolder(), options.index_limit_bytes});
}

hprof::Progress OpenDump::Progress() {
  return [this](std::string_view activity, double part) {
    const std::lock_guard lock(line_mutex_);
    if (!line_) line_.emplace();
    line_->Show(
        fmt::format("{} {}{}", activity, dump.name, part > 0 ? fmt::format(", {:.0f}%", part * 100) : ""));
  };
}

Answer OpenDump::Ask(Task task) {
  Answer answer = hprof::AnalyseDump(dump, std::move(task), Progress());
  ClearProgress();
  return answer;
}

void CheckForDump(const Request& request, const std::string& path) {
  const CommandSpec& spec = SpecOf(request.command);
  if (NamesTrigger(request) || request.command == Command::kDump ||
      (spec.kind != CommandKind::kCensus && request.command != Command::kThreads)) {
    throw Failure(StatusCode::kBadRequest, "{} needs a running JVM, and {} is a heap dump; give a pid",
                  NamesTrigger(request) ? "a trigger" : spec.name, path);
  }
  std::error_code absent;
  if (std::filesystem::equivalent(path, request.file, absent))
    throw Failure(StatusCode::kBadRequest, "{} is the dump itself; give -f another file", request.file);
}

}  // namespace heapcensus::cli
