#pragma once

#include <memory>
#include <string>

#include "cli/dump_files.h"
#include "explore/browser.h"

namespace heapcensus::cli {

/// A dump, or a dump just taken of a JVM, and a Browser on it. Throws a Failure.
struct Inside {
  /// `arguments` have only the options of a request.
  Inside(const std::string& target, Arguments arguments, const DumpOptions& options);

  Request request;
  std::unique_ptr<OpenDump> file;
  explore::Browser browser;
};

/// Throws a Failure if the arguments have an option that means nothing to those commands.
void AllowOnlyForLookingInside(const Arguments& arguments);

// The commands. They throw a Failure.
void Inspect(Arguments arguments);
void Query(Arguments arguments);
/// In explore.cc
void Explore(Arguments arguments);
/// In mcp.cc
void ServeMcp(Arguments arguments);

}  // namespace heapcensus::cli
