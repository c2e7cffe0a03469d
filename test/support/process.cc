#include "test/support/process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <fstream>
#include <sstream>
#include <thread>

#include "base/clock.h"
#include "system/proc_file.h"

namespace heapcensus::test {

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string ReadFile(const Path& path) { return ReadKernelFile(path); }

void WriteFile(const Path& path, const std::string& text) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream file(path);
  if (!(file << text << std::flush)) throw std::runtime_error("cannot write " + path.string());
}

std::size_t Occurrences(const std::string& text, const std::string& part) {
  std::size_t count = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

void WaitUntil(const std::string& what, const std::function<bool()>& ready, int limit_seconds) {
  for (const Clock::time_point start = Clock::now(); !ready();) {
    if (Since(start) > std::chrono::seconds(limit_seconds))
      throw std::runtime_error("gave up waiting for " + what);
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

TempDir::TempDir() {
  std::string name = std::filesystem::temp_directory_path() / "heapcensus-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make a temporary folder");
  path_ = name;
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

Process::Process(const Words& command) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw std::runtime_error("socketpair");
  input_ = Descriptor(ends[0]);
  const Descriptor its_input(ends[1]);
  std::vector<char*> argv;
  for (const std::string& word : command) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);

  pid_ = fork();
  if (pid_ < 0) throw std::runtime_error("fork");
  if (pid_ > 0) return;
  // Tests that run in the background or under nohup ignore some signals, and a child would inherit that.
  for (int signal = 1; signal < NSIG; ++signal) static_cast<void>(std::signal(signal, SIG_DFL));
  constexpr int kLog = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC;
  const bool ready = prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && chdir(folder_.path().c_str()) == 0 &&
                     dup2(its_input.get(), 0) == 0 && dup2(open("stdout", kLog, 0600), 1) == 1 &&
                     dup2(open("stderr", kLog, 0600), 2) == 2;
  if (ready) execvp(argv[0], argv.data());
  _exit(127);
}

Process::~Process() {
  if (!Running()) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

void Process::Tell(const std::string& line) const {
  if (send(input_.get(), (line + '\n').data(), line.size() + 1, MSG_NOSIGNAL) < 0) {
    throw std::runtime_error("the process has gone: " + Out() + Err());
  }
}

std::string Process::Converse(const std::string& line) {
  const std::string before = Out();
  Tell(line);
  AwaitOut("\n", Occurrences(before, "\n") + 1);
  const std::string answer = Out().substr(before.size());
  return answer.substr(0, answer.find('\n'));
}

void Process::AwaitOut(const std::string& text, std::size_t times) {
  WaitUntil(
      text, [&] { return Occurrences(Out(), text) >= times || !Running(); }, 600);
  if (Occurrences(Out(), text) < times) throw std::runtime_error("the process ended early: " + Out() + Err());
}

void Process::Signal(int signal) const {
  if (status_ || kill(pid_, signal) != 0) throw std::runtime_error("the process has gone");
}

bool Process::Running() {
  int status = 0;
  if (!status_ && waitpid(pid_, &status, WNOHANG) == pid_) {
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return !status_;
}

int Process::Wait() {
  WaitUntil(
      "the process to end", [&] { return !Running(); }, 1800);
  return status_.value_or(-1);
}

std::vector<pid_t> Process::Children() const {
  std::vector<pid_t> children;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const auto pid = LeadingNumber(entry.path().filename().string());
    if (!pid) continue;
    const std::string stat = ReadFile(entry.path() / "stat");
    std::istringstream fields(stat.substr(stat.rfind(')') + 1));
    std::string state;
    pid_t parent = 0;
    if (fields >> state >> parent && parent == pid_) children.push_back(static_cast<pid_t>(*pid));
  }
  return children;
}

}  // namespace heapcensus::test
