#include "report/saved_reports.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "base/failure.h"
#include "base/text.h"
#include "report/census_json.h"
#include "report/formats.h"

namespace heapcensus {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::string_view kSpace = " \t\r\n";

/// PowerShell's `>` writes UTF-16.
std::string AsUtf8(std::string_view bytes) {
  const bool little = bytes.starts_with("\xff\xfe");
  if (!little && !bytes.starts_with("\xfe\xff")) return std::string(bytes);
  std::u16string units;
  for (std::size_t i = 2; i + 1 < bytes.size(); i += 2) {
    const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(bytes[at]); };
    units += static_cast<char16_t>(little ? byte(i) | byte(i + 1) << 8 : byte(i) << 8 | byte(i + 1));
  }
  return Utf8FromUtf16(units);
}

/// One line of a file, as the program wrote it.
struct Piece {
  std::string text;
  bool is_stderr = false;
};

/// Container runtimes wrap each line of a log, and cut a long one in pieces.
Piece Unwrapped(std::string_view line) {
  if (line.ends_with('\r')) line.remove_suffix(1);
  const std::size_t space = std::min(line.find(' '), line.size());
  const std::string_view tags = line.substr(space, 10);  // containerd and CRI-O: `TIME stdout F text`.
  if (tags.size() == 10 && (tags.starts_with(" stdout ") || tags.starts_with(" stderr ")) &&
      (tags.ends_with("F ") || tags.ends_with("P "))) {
    return {std::string(line.substr(space + tags.size())) + (tags[8] == 'F' ? "\n" : ""),
            tags.starts_with(" stderr")};
  }
  if (line.starts_with("{\"log\":\"")) {  // Docker.
    const auto piece = GuardedResult([&] {
      const Json object = ParseJson(line);
      return Piece{object.at("log").get<std::string>(), object.value("stream", "") == "stderr"};
    });
    if (piece.ok()) return *piece;
  }
  return {std::string(line) + '\n'};
}

/// A file's text with its pieces joined again.
struct Log {
  explicit Log(std::string_view file) {
    std::array<std::pair<std::string, std::size_t>, 2>
        open;  // For each stream: a line so far, and its number.
    const auto close = [&](auto& line) {
      numbers[text.size()] = line.second;
      text += std::exchange(line.first, "");
    };
    std::size_t number = 0;
    for (const std::string_view raw : Lines(file)) {
      const Piece piece = Unwrapped(raw);
      auto& line = open.at(piece.is_stderr ? 1 : 0);
      ++number;
      if (line.first.empty()) line.second = number;
      line.first += piece.text;
      if (line.first.ends_with('\n')) close(line);
    }
    for (auto& line : open) {
      if (!line.first.empty()) close(line);
    }
  }

  std::size_t LineAt(std::size_t offset) const { return std::prev(numbers.upper_bound(offset))->second; }

  std::string text;
  std::map<std::size_t, std::size_t> numbers;
};

/// The length of the JSON object that `text` starts with, by its brackets alone. Sets `whole` unless it
/// breaks off first.
std::size_t ObjectLength(std::string_view text, bool& whole) {
  constexpr std::string_view kBetweenStrings = " \t\r\n:,+-.0123456789Eaeflnrstu";
  std::size_t depth = 0;
  bool in_string = false;
  whole = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (in_string) {
      if (c == '\n') return i;
      if (c == '\\') ++i;
      in_string = c != '"';
    } else if (c == '"') {
      in_string = true;
    } else if (c == '{' || c == '[') {
      if (depth > 0 && i > 0 && text[i - 1] == '\n' && text.substr(i).starts_with("{\"")) return i - 1;
      ++depth;
    } else if (c == '}' || c == ']') {
      whole = --depth == 0;
      if (whole) return i + 1;
    } else if (kBetweenStrings.find(c) == kNowhere) {
      return i;
    }
  }
  return text.size();
}

bool HasKey(std::string_view text, std::string_view key) {
  return text.find(fmt::format("\"{}\"", key)) != kNowhere;
}

/// Other programs log JSON too, and some of it has a schema.
bool IsReport(std::string_view text, bool whole) {
  if (whole) return HasKey(text, "schema") && HasKey(text, "command") && HasKey(text, "trigger");
  return text.starts_with("{\"schema\":1,") || (HasKey(text, "schema") && HasKey(text, "command")) ||
         HasKey(text, "retained_bytes");
}

[[noreturn]] void RefuseForeign(std::string_view text, std::string_view file_name) {
  if (Trim(text).empty())
    throw Failure(StatusCode::kBadRequest, "{} is empty; save a report with format=json", file_name);
  const std::size_t title = text.find("End of heapcensus report");
  const char* cause = title != kNowhere ? "it holds a text report, which cannot be read back"
                      : text.starts_with("JAVA PROFILE")
                          ? "it is a heap dump, which the other commands take in place of a pid"
                      : text.starts_with("\x1f\x8b")
                          ? "it is compressed, so unpack it"
                          : "no JSON with the keys schema, command and trigger starts on any line";
  const std::size_t lines = static_cast<std::size_t>(std::count(text.begin(), text.end(), '\n'));
  throw Failure(StatusCode::kBadRequest,
                "{}, line 1{}: no heapcensus report: {}; save reports with format=json", file_name,
                lines > 1 ? fmt::format(" to {}", lines) : "", cause);
}

}  // namespace

std::vector<Report> ReadSavedReports(std::string_view bytes, std::string_view file_name) {
  const Log log(AsUtf8(bytes));
  const std::string& text = log.text;
  std::vector<Report> reports;
  for (std::size_t at = text.find('{'); at != kNowhere; at = text.find('{', at)) {
    const std::size_t first = text.find_first_not_of(kSpace, at + 1);
    if (first == kNowhere || text[first] != '"') {
      ++at;
      continue;
    }
    bool whole = false;
    const std::string_view object =
        std::string_view(text).substr(at, ObjectLength(std::string_view(text).substr(at), whole));
    if (IsReport(object, whole)) {
      const Status status = Guarded([&] {
        if (!whole)
          throw Failure(StatusCode::kBadRequest, "it is cut off, or stops being JSON, after {} bytes",
                        Grouped(Trim(object).size()));
        reports.push_back(ParseReport(object));
      });

      if (!status.ok()) {
        throw Failure(
            StatusCode::kBadRequest,
            "{}, line {}: this report cannot be read: {}; copy it again, or remove it from the file",
            file_name, log.LineAt(at), status.message());
      }
    }
    at += object.size();
  }
  if (reports.empty()) RefuseForeign(text, file_name);
  return reports;
}

}  // namespace heapcensus
