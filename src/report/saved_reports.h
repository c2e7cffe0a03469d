#pragma once

#include <string_view>
#include <vector>

#include "heapcensus/report.h"

namespace heapcensus {

/// The JSON reports in a file, in order. They may be pretty-printed, and lie among the lines of a log,
/// as kubectl, containerd or Docker keep it. Throws a Failure with the line and the cause if one of them is
/// damaged, or if there is none.
std::vector<Report> ReadSavedReports(std::string_view bytes, std::string_view file_name);

}  // namespace heapcensus
