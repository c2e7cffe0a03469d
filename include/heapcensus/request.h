#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "heapcensus/status.h"

namespace heapcensus {

// Later releases add enumerators and members; they remove and reorder none.
enum class Command {
  kHistogram,
  kCount,
  kStats,
  kReferrers,
  kHelp,
  kSuspects,
  kPaths,
  kLoaders,
  kThreads,
  kGc,
  kStatus,
  kHistory,
  kFlush,
  kClear,
  kStop,
  kDiff,
  kObjects,
  kTree,
  kDump,
  kWaste,
  kSites,
  kMemory
};
enum class Format { kText, kJson, kHtml, kCollapsed, kPrometheus, kPprof };
enum class Sort { kSize, kRetained, kCount };
enum class GroupBy { kClass, kPackage, kLoader };
/// `kDump` is for reports on a heap dump, and cannot be asked for.
enum class Engine { kAuto, kSnapshot, kJvmti, kDump };
enum class Signal { kNone, kQuit, kUsr1 };
enum class Then { kContinue, kExit, kKill, kAbort };
enum class Replacement { kFlush, kLru };

/// A part of the largest heap, or a size. Neither means `none`.
struct Threshold {
  double percent = 0;
  std::uint64_t bytes = 0;

  bool is_none() const { return percent == 0 && bytes == 0; }
};

/// What `none` means as a time budget.
inline constexpr std::chrono::milliseconds kNoTimeLimit = std::chrono::hours(24 * 365);

/// One command and its options, as docs/requests.md describes them. An empty optional takes a default
/// that depends on the other options or on the machine.
struct Request {
  Command command = Command::kHistogram;
  std::string file = "stdout";
  std::optional<Format> format;
  std::uint32_t top = 30;
  Sort sort = Sort::kSize;
  std::vector<std::string> classes;
  std::vector<std::string> include;
  std::vector<std::string> exclude;
  std::uint32_t depth = 3;
  bool shallow = false;
  Engine engine = Engine::kAuto;
  std::optional<unsigned> mode;
  std::optional<std::chrono::milliseconds> max_pause;
  std::optional<std::uint64_t> max_memory_bytes;
  std::chrono::milliseconds timeout = std::chrono::minutes(5);
  std::optional<Signal> signal;
  std::optional<bool> oom = {};
  std::optional<Threshold> threshold = {};
  std::optional<std::chrono::milliseconds> interval = {};
  std::optional<bool> exit = {};
  std::chrono::milliseconds cooldown = std::chrono::seconds(60);
  Then then = Then::kContinue;
  std::int64_t cache_size = 0;
  Replacement cache_replacement = Replacement::kFlush;
  std::optional<std::string> socket = {};  ///< Empty for `none`.
  std::vector<std::string> enter = {};
  std::vector<std::string> leave = {};  ///< `return`.
  std::vector<std::string> source = {};
  double share_percent = 10;  ///< `share`.
  bool values = false;
  GroupBy group = GroupBy::kClass;
  std::optional<std::uint64_t> track_bytes = {};  ///< `track`. 0 for `none`.
  bool private_heap = false;
  bool subclasses = false;
  bool secrets = false;
  std::optional<Threshold> container = {};  ///< Its part is of the container's limit.
  std::vector<std::string> own = {};
};

/// Parses a request such as `histogram,top=20,file=/tmp/heap.json`. Empty text gives the defaults.
Result<Request> ParseRequest(std::string_view text);

/// The format asked for, else the one that the file's extension names, else text.
Format FormatOf(const Request& request);

}  // namespace heapcensus
