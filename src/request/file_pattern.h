#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace heapcensus {

struct FileFields {
  std::int64_t pid = 0;
  std::string time;
  std::uint64_t sequence = 0;
};

/// True if every `%` is followed by `p`, `t`, `n`, `h` or `%`.
bool IsFilePattern(std::string_view pattern);

std::string ExpandFilePattern(std::string_view pattern, const FileFields& fields);

}  // namespace heapcensus
