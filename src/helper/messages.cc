#include "helper/messages.h"

#include <unistd.h>

#include "base/text.h"
#include "report/json_keys.h"
#include "system/proc_file.h"

namespace heapcensus {

void Keys(auto& a, SubjectFinding& finding) {
  a("retained_bytes", finding.retained_bytes);
  a("path", finding.path);
}

void Keys(auto& a, WrittenDump& dump) {
  a("bytes", dump.bytes);
  a("arrays_cut", dump.arrays_cut);
}

namespace helper {

void Keys(auto& a, SentAccount& account) {
  a("process", account.process);
  a("note", account.note);
}

namespace {

constexpr std::string_view kKinds = "FRTAPSE";

void FindingsKeys(auto& a, auto& findings) {
  a("warnings", findings.warnings);
  a("missing", findings.missing);
  a("notes", findings.notes);
  a("rows_cut", findings.rows_cut);
  a("subjects", findings.subjects);
  a("threads", findings.threads);
  a("dump", findings.dump);
  a("file_holders", findings.file_holders);
}

template <class Row>
std::vector<Row> DecodeList(std::string_view body) {
  std::vector<Row> rows;
  JsonReader::Read("rows", ParseJson(body), rows);
  return rows;
}

}  // namespace

std::optional<Message> ParseMessage(std::string_view line) {
  if (line.size() < 2 || line[1] != ':' || kKinds.find(line[0]) == std::string_view::npos)
    return std::nullopt;
  return Message{static_cast<MessageKind>(line[0]), line.substr(2)};
}

Findings DecodeFindings(std::string_view body) {
  const Json object = ParseJson(body);
  Findings findings;
  findings.census = GetCensus(object);
  JsonReader reader(object);
  FindingsKeys(reader, findings);
  return findings;
}

std::vector<ClassRow> DecodeRows(std::string_view body) { return DecodeList<ClassRow>(body); }
std::vector<ThreadRow> DecodeThreads(std::string_view body) { return DecodeList<ThreadRow>(body); }

SentAccount DecodeAccount(std::string_view body) {
  SentAccount account;
  JsonReader::Read("account", ParseJson(body), account);
  return account;
}

Status DecodeEnd(std::string_view body) {
  const std::optional<std::uint64_t> code = LeadingNumber(body);
  if (code == 0U) return Status::Ok();
  return {StatusCodeOf(code.value_or(0)), std::string(body.substr(std::min<std::size_t>(2, body.size())))};
}

std::string EncodeFindings(const Findings& findings) {
  Json object = Json::object();
  PutCensus(findings.census, object);
  JsonWriter writer(object);
  FindingsKeys(writer, findings);
  return JsonLine(object);
}

void Outbox::Write(MessageKind kind, std::string_view line) {
  StreamOutput pipe(descriptor_, "the JVM", kNoTimeLimit);
  ThrowIfFailed(pipe.Write(std::string{static_cast<char>(kind), ':'}));
  ThrowIfFailed(pipe.Write(line));
}

void Outbox::Send(const Findings& findings) {
  const std::lock_guard lock(mutex_);
  if (const auto& rows = findings.all_rows) {
    // Retained sizes are all that can be added to them.
    const bool have_retained = !rows->empty() && rows->front().retained_bytes;
    if (std::exchange(sent_rows_have_retained_, have_retained) != have_retained) {
      Write(MessageKind::kRows, JsonLine(JsonWriter::Value(*rows)));
    }
  }
  Write(MessageKind::kFindings, EncodeFindings(findings));
}

void Outbox::Send(const std::vector<ThreadRow>& threads) {
  const std::lock_guard lock(mutex_);
  Write(MessageKind::kThreads, JsonLine(JsonWriter::Value(threads)));
}

void Outbox::Send(const SentAccount& account) {
  const std::lock_guard lock(mutex_);
  Write(MessageKind::kAccount, JsonLine(JsonWriter::Value(account)));
}

void Outbox::SendPeak(std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  Write(MessageKind::kPeak, fmt::format("{}\n", bytes));
}

void Outbox::End(const Status& status) {
  const Status sent = Guarded([&] {
    const std::lock_guard lock(mutex_);
    Write(MessageKind::kEnd,
          fmt::format("{} {}\n", static_cast<int>(status.code()), Printable(status.message())));
  });
  _exit(sent.ok() ? 0 : 1);
}

void Outbox::EndStuck(int descriptor, std::uintptr_t lock) {
  std::array<char, 32> line{};
  const auto length =
      fmt::format_to_n(line.data(), line.size(), "{}:{}\n", static_cast<char>(MessageKind::kStuck), lock)
          .size;
  _exit(write(descriptor, line.data(), length) > 0 ? 0 : 1);
}

}  // namespace helper
}  // namespace heapcensus
