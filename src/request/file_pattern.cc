#include "request/file_pattern.h"

#include "system/host.h"

namespace heapcensus {

bool IsFilePattern(std::string_view pattern) {
  for (std::size_t at = pattern.find('%'); at != std::string_view::npos; at = pattern.find('%', at + 2)) {
    if (pattern.find_first_of("ptnh%", at + 1) != at + 1) return false;
  }
  return true;
}

std::string ExpandFilePattern(std::string_view pattern, const FileFields& fields) {
  std::string path;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] != '%' || i + 1 == pattern.size()) {
      path += pattern[i];
      continue;
    }
    switch (pattern[++i]) {
      case 'p':
        path += std::to_string(fields.pid);
        break;
      case 't':
        path += fields.time;
        break;
      case 'h':
        path += HostName();
        break;
      case 'n':
        path += std::to_string(fields.sequence);
        break;
      default:
        path += pattern[i];
    }
  }
  return path;
}

}  // namespace heapcensus
