#include "system/mappings.h"

#include <sys/stat.h>

#include <charconv>
#include <string>
#include <string_view>

#include "base/failure.h"
#include "base/text.h"
#include "system/proc_file.h"

namespace heapcensus {

std::vector<Mapping> OwnMappings() {
  const std::string maps = ReadKernelFile("/proc/self/maps");
  if (maps.empty()) throw Failure(StatusCode::kUnavailable, "/proc cannot be read");
  std::vector<Mapping> mappings;
  for (const std::string_view line : Split(maps, '\n')) {
    const std::vector<std::string_view> words = Split(line.substr(0, line.find("  ")), ' ');
    if (words.size() < 5) continue;
    Mapping& mapping = mappings.emplace_back();
    std::from_chars(std::from_chars(words[0].begin(), words[0].end(), mapping.begin, 16).ptr + 1,
                    words[0].end(), mapping.end, 16);
    std::from_chars(words[2].begin(), words[2].end(), mapping.offset, 16);
    std::from_chars(words[4].begin(), words[4].end(), mapping.inode);
    mapping.is_writable = words[1].find('w') != std::string_view::npos;
    mapping.is_readable = words[1].starts_with('r');
    mapping.name = Trim(line.substr(static_cast<std::size_t>(words[4].end() - line.begin())));
    mapping.is_shared = words[1].ends_with('s');
  }
  return mappings;
}

int DescriptorOf(const Mapping& mapping) {
  for (const std::string& path : FolderEntries("/proc/self/fd")) {
    struct stat file {};
    const auto descriptor = static_cast<int>(LeadingNumber(path.substr(path.rfind('/') + 1)).value_or(0));
    if (fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode) && file.st_nlink == 0 &&
        file.st_ino == mapping.inode)
      return descriptor;
  }
  return -1;
}

}  // namespace heapcensus
