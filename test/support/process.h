#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.h"

// Failures are exceptions, so that the tests, the soak and the benchmark can share this.
namespace heapcensus::test {

using Path = std::filesystem::path;
using Words = std::vector<std::string>;

Words operator+(Words first, const Words& second);

/// Empty if there is no such file.
std::string ReadFile(const Path& path);
void WriteFile(const Path& path, const std::string& text);
std::size_t Occurrences(const std::string& text, const std::string& part);

/// Returns as soon as `ready` does. The limit only keeps a hang from lasting for ever.
void WaitUntil(const std::string& what, const std::function<bool()>& ready, int limit_seconds = 120);

class TempDir {
 public:
  TempDir();
  TempDir(TempDir&&) = delete;
  ~TempDir();

  const Path& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ / name; }

 private:
  Path path_;
};

/// A child process in a folder of its own, with its output in files there. Killed when this is destroyed.
class Process {
 public:
  explicit Process(const Words& command);
  Process(Process&&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  const TempDir& folder() const { return folder_; }
  std::string Out() const { return ReadFile(folder_ / "stdout"); }
  std::string Err() const { return ReadFile(folder_ / "stderr"); }

  void Tell(const std::string& line) const;
  /// Tells it a line, and returns the next line that it prints.
  std::string Converse(const std::string& line);
  /// Waits until `text` has been printed that often. Throws if the process ends first.
  void AwaitOut(const std::string& text, std::size_t times = 1);
  void Signal(int signal) const;

  bool Running();
  /// The exit status, or 128 plus the signal.
  int Wait();
  /// Zombies included.
  std::vector<pid_t> Children() const;

 private:
  TempDir folder_;
  Descriptor input_;
  pid_t pid_ = 0;
  std::optional<int> status_;
};

}  // namespace heapcensus::test
