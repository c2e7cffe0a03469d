#pragma once

#include <string>
#include <string_view>

#include "driver/driver.h"
#include "dumps/dump_file.h"

namespace heapcensus::dumps {

/// Answers a query about a dump, as for a live JVM. `name` is the file's. Throws a Failure.
Answer AnalyseDump(std::string_view file, const std::string& name, Query query, const Progress& progress);

}  // namespace heapcensus::dumps
