#include <fmt/format.h>

#include <ctime>
#include <set>

#include "base/text.h"
#include "report/formats.h"
#include "report/growth.h"

namespace heapcensus {
namespace {

// Each row makes up to three series, in every JVM of a fleet.
constexpr std::size_t kMaxRows = 100;
constexpr std::size_t kMaxLabelBytes = 512;

std::string Label(std::string_view key, std::string_view value) {
  std::string escaped;
  for (const char c : Printable(value.substr(0, kMaxLabelBytes))) {
    if (c == '\\' || c == '"') escaped += '\\';
    escaped += c;
  }
  return fmt::format("{}=\"{}\"", key, escaped);
}

std::optional<std::int64_t> UnixSeconds(const std::string& time) {
  std::tm parts{};
  if (strptime(time.c_str(), "%Y-%m-%dT%H:%M:%SZ", &parts) == nullptr) return std::nullopt;
  return timegm(&parts);
}

class Exposition {
 public:
  explicit Exposition(const JvmIdentity& jvm)
      : jvm_(Label("main", jvm.main) + ',' + Label("pid", std::to_string(jvm.pid))) {
    if (!jvm.pid_namespace.empty())
      jvm_ += ',' + Label("host", jvm.host) + ',' + Label("pid_namespace", jvm.pid_namespace);
  }

  template <class Value>
  void Add(std::string_view name, std::string_view help, Value value, const std::string& labels = "") {
    if (name != last_name_) {
      text_ += fmt::format("# HELP heapcensus_{0} {1}\n# TYPE heapcensus_{0} gauge\n", name, help);
    }
    last_name_ = name;
    text_ += fmt::format("heapcensus_{}{{{}{}}} {}\n", name, jvm_, labels, value);
  }

  const std::string& text() const { return text_; }

 private:
  std::string jvm_;
  std::string_view last_name_;
  std::string text_;
};

void AddProcess(const Report& report, Exposition& out) {
  std::set<std::string> seen;
  for (const Diagnosis& each : report.diagnoses) {
    if (seen.insert(each.kind).second)
      out.Add("diagnosis", "1 for each diagnosis that the report makes.", 1, ',' + Label("kind", each.kind));
  }
  if (!report.process) return;
  out.Add("process_resident_bytes", "The resident size of the process.", report.process->resident_bytes);
  for (const MemoryPart& part : report.process->parts)
    out.Add("process_bytes", "Resident bytes of one part of the process.", part.bytes,
            ',' + Label("kind", part.kind));
  if (const auto& container = report.process->container) {
    out.Add("container_limit_bytes", "The container's limit on memory.", container->limit_bytes);
    for (const MemoryPart& part : container->parts)
      out.Add("container_bytes", "Bytes of one part of the container's charge.", part.bytes,
              ',' + Label("kind", part.kind));
  }
  for (const NativeOwner& owner : report.census.native_owners.value_or(std::vector<NativeOwner>())) {
    const std::string labels = ',' + Label("kind", owner.kind) + ',' + Label("owner", owner.owner);
    if (owner.bytes >= 1 << 20 && seen.insert(labels).second)
      out.Add("native_owner_bytes", "Bytes of malloc that one owner holds.", owner.bytes, labels);
  }
}

/// Loaders' numbers and hidden classes' addresses would make new series at every restart.
std::vector<ClassRow> StableRows(std::vector<ClassRow> rows) {
  for (ClassRow& row : rows) {
    row.name = row.name.substr(0, std::min(row.name.find('/'), kMaxLabelBytes));
    row.loader = row.loader.substr(0, kMaxLabelBytes);
  }
  rows = MergeNumberedLoaders(rows);
  rows.resize(std::min(rows.size(), kMaxRows));
  return rows;
}

}  // namespace

std::string FormatPrometheus(const Report& report) {
  const Census& census = report.census;
  Exposition out(report.jvm);
  if (report.has_census) {
    out.Add("heap_bytes", "Bytes of all objects counted.", census.totals.bytes);
    out.Add("heap_objects", "All objects counted.", census.totals.count);
  }
  out.Add("report_complete", "0 if a budget or a fault cut the report down.", report.complete ? 1 : 0);
  out.Add("report_shallow", "1 if garbage is counted too.", report.shallow ? 1 : 0);
  out.Add("report_pause_seconds", "How long the report paused the JVM.", report.pause_ms / 1000);
  if (const auto seconds = UnixSeconds(report.time)) {
    out.Add("report_timestamp_seconds", "When the report was taken.", *seconds);
  }
  if (census.direct_buffers) {
    out.Add("direct_buffer_bytes", "Memory outside the heap in live direct buffers.",
            census.direct_buffers->bytes);
  }
  AddProcess(report, out);
  const std::vector<ClassRow> rows = StableRows(census.classes);
  const auto add_family = [&](std::string_view name, std::string_view help, auto member) {
    for (const ClassRow& row : rows) {
      const std::optional<std::uint64_t> value = row.*member;
      if (value)
        out.Add(name, help, *value, ',' + Label("class", row.name) + ',' + Label("loader", row.loader));
    }
  };
  add_family("class_bytes", "Bytes of a class's instances.", &ClassRow::bytes);
  add_family("class_objects", "Instances of a class.", &ClassRow::count);
  add_family("class_retained_bytes", "Bytes that a class's instances keep alive.", &ClassRow::retained_bytes);
  return out.text();
}

}  // namespace heapcensus
