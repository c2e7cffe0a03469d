#pragma once

#include <string>
#include <vector>

#include "base/descriptor.h"
#include "hprof/reader/dump_file.h"

namespace heapcensus::cli {

/// Whether a file starts as a heap dump does, or as an archive or a compressed file that could hold one.
bool StartsLikeDump(const Descriptor& file);

/// A dump's file, and the parts that a killed JVM has left beside it. What is compressed, lies in an archive
/// or comes from a pipe is first unpacked into files without a name, in TMPDIR. `member` chooses among an
/// archive's dumps. Throws a Failure, which says what the file is if that is something else.
std::vector<Descriptor> UnpackDump(Descriptor file, const std::string& name, const std::string& member,
                                   const hprof::Progress& progress);

}  // namespace heapcensus::cli
