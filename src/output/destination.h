#pragma once

#include "heapcensus/output.h"
#include "heapcensus/request.h"

namespace heapcensus {

/// The sink that a request's `file`, `format` and `mode` call for. `path` is `file` with its fields filled
/// in.
Result<std::unique_ptr<Output>> OpenDestination(const Request& request, const std::string& path);

}  // namespace heapcensus
