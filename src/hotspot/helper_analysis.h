#pragma once

#include "analysis/class_table.h"
#include "hotspot/heap_reader.h"
#include "system/budget.h"

// What the helper does once it has all the roots. Both functions end the process.
namespace heapcensus::hotspot {

[[noreturn]] void AnalyseAndExit(Layout& layout, std::span<const ReportedRoot> roots,
                                 const Question& question, const std::vector<std::string>& notes,
                                 Budget& budget, int reply_descriptor);

[[noreturn]] void ReplyAndExit(const Status& ending, std::uint64_t peak_bytes, int reply_descriptor);

}  // namespace heapcensus::hotspot
