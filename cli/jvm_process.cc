#include "cli/jvm_process.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <csignal>
#include <filesystem>

#include "base/text.h"
#include "request/class_pattern.h"
#include "system/proc_file.h"
#include "system/throttle.h"

namespace heapcensus::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDeleted = " (deleted)";

std::string_view BaseName(std::string_view path) { return path.substr(path.rfind('/') + 1); }
std::string_view Undeleted(std::string_view path) {
  return path.substr(0, path.size() - (path.ends_with(kDeleted) ? kDeleted.size() : 0));
}

/// The words after a key in /proc/PID/status.
std::vector<std::string_view> StatusField(std::string_view status, std::string_view key) {
  for (const std::string_view line : Split(status, '\n')) {
    if (line.starts_with(key)) return Split(line.substr(key.size()), '\t');
  }
  return {};
}

void ReadCommandLine(JvmProcess& process) {
  constexpr std::array kTakeAValue{"-cp",
                                   "-classpath",
                                   "--class-path",
                                   "-p",
                                   "--module-path",
                                   "--upgrade-module-path",
                                   "--add-modules",
                                   "--add-opens",
                                   "--add-exports",
                                   "--add-reads",
                                   "--patch-module",
                                   "--limit-modules",
                                   "--enable-native-access",
                                   "--source"};
  const std::string environment = ReadKernelFile(process.ProcPath("environ"));
  const auto add_from = [&](std::string_view variable) {
    for (const std::string_view entry : Split(environment, '\0')) {
      if (!entry.starts_with(variable)) continue;
      for (const std::string_view flag : Split(entry.substr(variable.size()), ' '))
        process.flags.emplace_back(flag);
    }
  };
  add_from("JAVA_TOOL_OPTIONS=");
  add_from("JDK_JAVA_OPTIONS=");
  const std::string line = ReadKernelFile(process.ProcPath("cmdline"));
  const std::vector<std::string_view> words = Lines(line, '\0');
  for (std::size_t i = 1; i < words.size() && process.main.empty(); ++i) {
    if (std::count(kTakeAValue.begin(), kTakeAValue.end(), words[i]) > 0) {
      ++i;
    } else if (words[i].starts_with("--module=")) {
      process.main = words[i].substr(words[i].find('=') + 1);
    } else if (words[i].starts_with('-') || words[i].starts_with('@')) {
      process.flags.emplace_back(words[i]);
    } else {
      process.main = words[i];
    }
  }
  add_from("_JAVA_OPTIONS=");
  // Another launcher's first operand is the program's own, and may be a secret.
  if (process.main.empty() || words.empty() || BaseName(words[0]) != "java") process.main = process.name;
}

void ReadLibraries(JvmProcess& process) {
  const std::string maps = ReadKernelFile(process.ProcPath("maps"));
  process.readable = !maps.empty();
  for (const std::string_view line : Split(maps, '\n')) {
    const std::string path(Undeleted(line.substr(std::min(line.find('/'), line.size()))));
    const std::string_view file = BaseName(path);
    // OpenJ9 has a libjvm.so too.
    if (file.starts_with("libj9vm") || (file == "libjvm.so" && process.jvm_library.empty()))
      process.jvm_library = path;
    process.uses_musl = process.uses_musl || file.starts_with("ld-musl-");
    process.has_debugger = process.has_debugger || file == "libjdwp.so";
    const bool is_agent = file.starts_with("libheapcensus") && file.find(".so") != std::string_view::npos;
    if (is_agent && std::count(process.agents.begin(), process.agents.end(), path) == 0)
      process.agents.push_back(path);
  }
}

std::optional<JvmProcess> Inspect(pid_t pid) {
  JvmProcess process;
  process.pid = pid;
  const std::string status = ReadKernelFile(process.ProcPath("status"));
  const auto number = [&](std::string_view key, std::size_t index) {
    const std::vector<std::string_view> words = StatusField(status, key);
    return words.empty() ? std::nullopt : LeadingNumber(words[std::min(index, words.size() - 1)]);
  };
  const auto group = number("Tgid:", 0);
  if (!group) return std::nullopt;
  if (*group != static_cast<std::uint64_t>(pid))
    return Inspect(static_cast<pid_t>(*group));  // A thread's id.
  process.own_pid = static_cast<pid_t>(number("NSpid:", std::string::npos).value_or(*group));
  process.uid = static_cast<uid_t>(number("Uid:", 1).value());
  process.gid = static_cast<gid_t>(number("Gid:", 1).value());
  process.name = Trim(ReadKernelFile(process.ProcPath("comm")));
  process.state = StatusField(status, "State:").at(0).at(0);
  ReadLibraries(process);
  ReadCommandLine(process);
  return process;
}

/// A report's helper is a copy of its JVM.
bool IsHelper(const JvmProcess& process) { return process.name == "heapcensus"; }

JvmProcess Named(const std::string& target) {
  std::vector<JvmProcess> found = ListJvms();
  const ClassPattern pattern(target);
  std::erase_if(found, [&](const JvmProcess& jvm) {
    const std::string_view base = BaseName(jvm.main);
    const bool is_jar = base.ends_with(".jar");
    return jvm.main != target &&
           !(is_jar ? GlobMatches(target, base) || base == target + ".jar" : pattern.Matches(base));
  });
  if (found.empty()) {
    throw Failure(kUnreachable, "no running JVM has the main class or jar '{}'; heapcensus list shows them",
                  target);
  }
  std::vector<pid_t> pids;
  pids.reserve(found.size());
  for (const JvmProcess& jvm : found) pids.push_back(jvm.pid);
  if (pids.size() > 1)
    throw Failure(kUnreachable, "several JVMs run '{}'; give one's pid: {}", target, fmt::join(pids, ", "));
  return found[0];
}

}  // namespace

std::string JvmProcess::ProcPath(std::string_view entry) const {
  return fmt::format("/proc/{}/{}", pid, entry);
}

std::optional<bool> JvmProcess::Switch(std::string_view flag) const {
  for (auto it = flags.rbegin(); it != flags.rend(); ++it) {
    if (it->starts_with("-XX:") && it->size() > 5 && it->substr(5) == flag) return (*it)[4] == '+';
  }
  return std::nullopt;
}

bool JvmProcess::HasFlag(std::string_view flag) const {
  return std::count(flags.begin(), flags.end(), flag) > 0;
}

bool JvmProcess::AnswersQuit() const {
  const std::string status = ReadKernelFile(ProcPath("status"));
  const std::vector<std::string_view> caught = StatusField(status, "SigCgt:");
  std::uint64_t mask = 0;
  if (!caught.empty()) std::from_chars(caught[0].begin(), caught[0].end(), mask, 16);
  // gVisor does not tell which signals are caught, so there the thread that handles them must be seen.
  if (!caught.empty() && (mask >> (SIGQUIT - 1) & 1) == 0) return false;
  // The handler may be that of a program which embeds the JVM. An early JDK 8 names none of its threads.
  bool named = false;
  bool dispatches = false;
  std::size_t threads = 0;
  for (const fs::path task : FolderEntries(ProcPath("task"))) {
    const std::string thread(Trim(ReadKernelFile(task / "comm")));
    ++threads;
    named = named || thread != name;
    // Linux allows 15 characters. From JDK 27 a longer name is shortened in the middle.
    dispatches = dispatches || thread.starts_with("Signal Dispatch") || thread == "Signal ..atcher";
  }
  return dispatches || (!caught.empty() && !named && name == "java" && threads > 4);
}

std::optional<std::string> JvmProcess::Marked(std::string_view marker) const {
  const std::string prefix = fmt::format("/memfd:{}", marker);
  for (const std::string& descriptor :
       agents.empty() ? std::vector<std::string>() : FolderEntries(ProcPath("fd"))) {
    std::error_code gone;
    const std::string link = fs::read_symlink(descriptor, gone);
    if (link.starts_with(prefix)) return std::string(Undeleted(link).substr(prefix.size()));
  }
  return std::nullopt;
}

Millis JvmProcess::ProcessorTime() const {
  clockid_t clock{};
  return clock_getcpuclockid(pid, &clock) == 0 ? heapcensus::ProcessorTime(clock) : Millis::zero();
}

bool JvmProcess::HasEnded() const {
  const char now = ProcessState(ProcPath(""));
  return now == 0 || now == 'Z' || now == 'X';
}

bool JvmProcess::IsOutOfDescriptors() const {
  const auto limit = SumOfKey(ReadKernelFile(ProcPath("limits")), "Max open files");
  return limit && FolderEntries(ProcPath("fd")).size() >= *limit;
}

bool JvmProcess::SharesOurFiles() const {
  std::error_code unknown;
  return fs::read_symlink(ProcPath("ns/mnt"), unknown) == fs::read_symlink("/proc/self/ns/mnt", unknown);
}

std::vector<JvmProcess> ListJvms() {
  std::vector<JvmProcess> jvms;
  for (const fs::path entry : FolderEntries("/proc")) {
    const auto pid = LeadingNumber(entry.filename().string());
    // It may end while it is read.
    const auto process =
        GuardedResult([&] { return pid ? Inspect(static_cast<pid_t>(*pid)) : std::nullopt; });
    if (!process.ok() || !*process || IsHelper(**process) || (*process)->state == 'Z') continue;
    if (!(*process)->jvm_library.empty() || (!(*process)->readable && (*process)->name == "java"))
      jvms.push_back(**process);
  }
  std::sort(jvms.begin(), jvms.end(), [](const JvmProcess& a, const JvmProcess& b) { return a.pid < b.pid; });
  return jvms;
}

JvmProcess FindJvm(const std::string& target) {
  const bool is_number = !target.empty() && target.find_first_not_of("0123456789") == std::string::npos;
  const std::optional<JvmProcess> found = !is_number          ? Named(target)
                                          : target.size() > 9 ? std::nullopt
                                                              : Inspect(std::stoi(target));
  if (!found || found->state == 'Z') {
    throw Failure(kUnreachable, "no process has pid {}; heapcensus list shows the running JVMs", target);
  }
  const JvmProcess& jvm = *found;
  if (geteuid() != 0 && geteuid() != jvm.uid) {
    throw Failure(kUnreachable, "process {} belongs to uid {}; run heapcensus as that user or as root",
                  jvm.pid, jvm.uid);
  }
  if (!jvm.readable) {
    throw Failure(
        kUnreachable,
        "/proc/{}/maps cannot be read; run heapcensus with that process's user and group, or as root with "
        "CAP_SYS_PTRACE",
        jvm.pid);
  }
  if (jvm.jvm_library.empty() || IsHelper(jvm)) {
    throw Failure(kUnreachable, "process {} ({}) is no JVM{}; heapcensus list shows the running JVMs",
                  jvm.pid, jvm.name, jvm.name == "java" ? " yet" : "");
  }
  if (jvm.state == 'T' || jvm.state == 't') {
    throw Failure(kUnreachable, "JVM {0} is stopped; let it go on first, with kill -CONT {0}", jvm.pid);
  }
  return jvm;
}

}  // namespace heapcensus::cli
