#pragma once

#include <string>

#include "base/descriptor.h"

namespace heapcensus {

struct OpenedFile {
  Descriptor file;
  Descriptor folder;
  std::string name;  ///< Within `folder`.
  bool created = false;
};

/// Opens `path` for appending, one component at a time, so that nobody can redirect it through a
/// world-writable folder. Never blocks on a FIFO. Throws a Failure.
OpenedFile OpenForAppend(const std::string& path, unsigned mode);

/// Finds the folder and the name in the same way, and neither opens nor creates the file.
OpenedFile Locate(const std::string& path);

}  // namespace heapcensus
