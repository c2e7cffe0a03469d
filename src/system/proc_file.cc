#include "system/proc_file.h"

#include <fcntl.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <filesystem>

#include "base/descriptor.h"
#include "base/text.h"

namespace heapcensus {

std::string ReadKernelFile(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 4096> buffer{};
  while (file.valid()) {
    const ssize_t length = read(file.get(), buffer.data(), buffer.size());
    if (length == 0) break;
    if (length < 0 && errno != EINTR) return "";
    if (length > 0) text.append(buffer.data(), static_cast<std::size_t>(length));
  }
  return text;
}

std::vector<std::string> FolderEntries(const std::string& folder) {
  namespace fs = std::filesystem;
  std::vector<std::string> entries;
  std::error_code error;
  for (fs::directory_iterator it(folder, error); !error && it != fs::directory_iterator();
       it.increment(error)) {
    entries.push_back(it->path());
  }
  return entries;
}

char ProcessState(const std::string& folder) {
  // The name comes first, in brackets, and may hold any character.
  const std::string stat = ReadKernelFile(folder + "/stat");
  const std::size_t name_end = stat.rfind(") ");
  return name_end == std::string::npos ? char{0} : stat[name_end + 2];
}

std::optional<std::uint64_t> LeadingNumber(std::string_view text) {
  text = Trim(text);
  std::uint64_t number = 0;
  if (std::from_chars(text.begin(), text.end(), number).ec != std::errc()) return std::nullopt;
  return number;
}

std::optional<std::uint64_t> SumOfKey(std::string_view text, std::string_view key) {
  std::optional<std::uint64_t> sum;
  for (const std::string_view line : Split(text, '\n')) {
    if (!line.starts_with(key) || line.find_first_of(": ", key.size()) != key.size()) continue;
    if (const auto number = LeadingNumber(line.substr(key.size() + 1))) {
      sum = sum.value_or(0) + *number * (line.ends_with("kB") ? 1024 : 1);
    }
  }
  return sum;
}

std::optional<std::uint64_t> ResidentBytes() {
  const std::string status = ReadKernelFile("/proc/self/status");
  const auto anonymous = SumOfKey(status, "RssAnon");  // Since Linux 4.5.
  return anonymous ? anonymous : SumOfKey(status, "VmRSS");
}

std::optional<std::uint64_t> ThreadCount() {
  return SumOfKey(ReadKernelFile("/proc/self/status"), "Threads");
}

std::optional<std::uint64_t> PrivateBytesIn(std::string_view smaps) {
  // A forked process shares at least its code. gVisor calls all pages private, also those of the parent.
  const bool tells_sharing =
      SumOfKey(smaps, "Shared_Clean").value_or(0) + SumOfKey(smaps, "Shared_Dirty").value_or(0) > 0;
  return tells_sharing ? SumOfKey(smaps, "Private_Dirty") : std::nullopt;
}

std::optional<std::uint64_t> ExclusiveBytes(int pid) {
  const std::string folder = "/proc/" + std::to_string(pid);
  std::string maps = ReadKernelFile(folder + "/smaps_rollup");  // Since Linux 4.14.
  if (maps.empty()) maps = ReadKernelFile(folder + "/smaps");
  const auto pages = PrivateBytesIn(maps);
  if (!pages) return std::nullopt;
  return *pages + SumOfKey(ReadKernelFile(folder + "/status"), "VmPTE").value_or(0);
}

}  // namespace heapcensus
