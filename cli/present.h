#pragma once

#include <vector>

#include "heapcensus/report.h"

namespace heapcensus::cli {

// These throw a Failure.

/// Writes to our standard output, however slow its reader is.
void Print(std::string_view text);

/// The request's file with its fields filled in. `%n` is the first number that no file has.
std::string PathOf(const Request& request, std::int64_t pid);

/// Fails now if the request's file could not be written afterwards.
void CheckFile(const Request& request, std::int64_t pid);

/// Writes the reports where the request says, as a path of ours. A format that holds one report gets the
/// last.
void Present(const std::vector<Report>& reports, const Request& request, std::int64_t pid);

/// The answer to `list`.
std::string JvmsText();

}  // namespace heapcensus::cli
