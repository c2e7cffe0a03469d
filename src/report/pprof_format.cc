// The format is github.com/google/pprof/blob/main/proto/profile.proto. The agent and the command line
// compress it; a program that embeds the library has no zlib, and readers take it plain too.

#include <cstdint>
#include <ctime>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "report/formats.h"
#include "report/stacks.h"

namespace heapcensus {
namespace {

/// A protocol buffer's message, as far as a profile needs one.
class ProtoMessage {
 public:
  ProtoMessage& Number(unsigned field, std::uint64_t value) { return Varint(field << 3).Varint(value); }
  ProtoMessage& Text(unsigned field, std::string_view text) {
    Varint(field << 3 | 2).Varint(text.size()).bytes += text;
    return *this;
  }
  ProtoMessage& Nested(unsigned field, const ProtoMessage& message) { return Text(field, message.bytes); }

  std::string bytes;

 private:
  ProtoMessage& Varint(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
    bytes += static_cast<char>(value);
    return *this;
  }
};

class Profile {
 public:
  explicit Profile(const Report& report) {
    Index("");
    const ProtoMessage type = ProtoMessage()
                                  .Number(1, Index(report.census.sites ? "inuse_space" : "retained_space"))
                                  .Number(2, Index("bytes"));
    const ProtoMessage period = ProtoMessage().Number(1, Index("space")).Number(2, Index("bytes"));
    out_.Nested(kSampleType, type).Nested(kPeriodType, period);
    out_.Number(kPeriod,
                report.census.sites && report.census.tracking ? report.census.tracking->interval_bytes : 1);
    if (std::tm time{}; strptime(report.time.c_str(), "%FT%TZ", &time) != nullptr)
      out_.Number(kTimeNanos, static_cast<std::uint64_t>(timegm(&time)) * 1'000'000'000);
    ForEachStack(report.census, [&](const std::vector<StackLine>& stack, std::uint64_t bytes) {
      ProtoMessage sample;
      for (auto line = stack.rbegin(); line != stack.rend(); ++line) sample.Number(1, LocationOf(*line));
      out_.Nested(kSample, sample.Number(2, bytes));
    });
  }

  const std::string& bytes() const { return out_.bytes; }

 private:
  enum Field : std::uint8_t {
    kSampleType = 1,
    kSample = 2,
    kLocation = 4,
    kFunction = 5,
    kString = 6,
    kTimeNanos = 9,
    kPeriodType = 11,
    kPeriod = 12
  };

  std::uint64_t Index(const std::string& text) {
    const auto [found, is_new] = strings_.emplace(text, strings_.size());
    if (is_new) out_.Text(kString, Printable(text));
    return found->second;
  }

  /// Each location has a function of its own, with the same number. Readers merge equal ones.
  std::uint64_t LocationOf(const StackLine& line) {
    const auto [found, is_new] = locations_.emplace(line.text, locations_.size() + 1);
    const std::uint64_t id = found->second;
    if (!is_new) return id;
    const StackFrame frame = line.frame != nullptr ? *line.frame : StackFrame{line.text, "", std::nullopt};
    out_.Nested(kFunction,
                ProtoMessage().Number(1, id).Number(2, Index(frame.method)).Number(4, Index(frame.file)));
    out_.Nested(kLocation, ProtoMessage().Number(1, id).Nested(
                               4, ProtoMessage().Number(1, id).Number(2, frame.line.value_or(0))));
    return id;
  }

  ProtoMessage out_;
  std::map<std::string, std::uint64_t> strings_;
  std::map<std::string, std::uint64_t> locations_;
};

}  // namespace

std::string FormatPprof(const Report& report) { return Profile(report).bytes(); }

}  // namespace heapcensus
