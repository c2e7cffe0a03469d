#pragma once

#include <string>
#include <string_view>

#include "driver/driver.h"
#include "hprof/reader/dump_file.h"
#include "hprof/reader/marked_dump.h"

namespace heapcensus::hprof {

/// Answers a task about a dump, as for a live JVM. Throws a Failure.
Answer AnalyseDump(Dump& dump, Task task, const Progress& progress);

/// What every answer about this dump should warn of.
std::vector<std::string> WarningsAbout(const DumpHeap& heap);

}  // namespace heapcensus::hprof
