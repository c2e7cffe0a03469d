#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analysis/supervisor.h"

namespace heapcensus::hotspot {

/// One line from the helper. Lines that are no replies are diagnostics, for standard error.
struct Reply {
  std::uint64_t peak_bytes = 0;
  std::optional<Findings> findings;
  std::optional<Status> ending;  ///< In the last reply.
};

std::string EncodeReply(const Reply& reply);
std::optional<Reply> DecodeReply(std::string_view line);

}  // namespace heapcensus::hotspot
