#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "steps/findings.h"

// What the helper tells the JVM's process: one line for each message, which starts with its kind. Any other
// line is a diagnostic, for standard error. The JVM's process keeps the last message of each kind, and
// decodes the long ones only once the helper has gone.
namespace heapcensus::helper {

enum class MessageKind : char {
  kFindings = 'F',  ///< JSON, without `all_rows`.
  kRows = 'R',      ///< JSON: `all_rows`, whenever they change.
  kThreads = 'T',   ///< JSON.
  kAccount = 'A',   ///< JSON: the process's memory, and a note on malloc.
  kPeak = 'P',      ///< The helper's memory in bytes.
  kStuck = 'S',     ///< The address of a lock that it can never get, or 0 for any other wait. It then exits.
  kEnd = 'E',       ///< A StatusCode, a space and a message. It then exits.
};

struct Message {
  MessageKind kind;
  std::string_view body;
};

/// The helper's account of the process.
struct SentAccount {
  ProcessMemory process;
  std::string note;
};

/// Nothing for a diagnostic.
std::optional<Message> ParseMessage(std::string_view line);

// These throw a Failure if the body is damaged.
Findings DecodeFindings(std::string_view body);
std::vector<ClassRow> DecodeRows(std::string_view body);
std::vector<ThreadRow> DecodeThreads(std::string_view body);
SentAccount DecodeAccount(std::string_view body);
Status DecodeEnd(std::string_view body);

std::string EncodeFindings(const Findings& findings);

/// The helper's end of the pipe. Any of its threads may send.
class Outbox {
 public:
  explicit Outbox(int descriptor) : descriptor_(descriptor) {}

  void Send(const Findings& findings);
  void Send(const std::vector<ThreadRow>& threads);
  void Send(const SentAccount& account);
  void SendPeak(std::uint64_t bytes);
  [[noreturn]] void End(const Status& status);
  /// Allocates nothing and takes no lock.
  [[noreturn]] static void EndStuck(int descriptor, std::uintptr_t lock);

  int descriptor() const { return descriptor_; }

 private:
  void Write(MessageKind kind, std::string_view line);

  int descriptor_;
  std::mutex mutex_;
  std::optional<bool> sent_rows_have_retained_;
};

}  // namespace heapcensus::helper
