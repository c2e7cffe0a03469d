#pragma once

#include <optional>

#include "hotspot/library_image.h"
#include "hotspot/vm_structs.h"

namespace heapcensus::hotspot {

/// The word that HotSpot sets when it first acts on its flags for an OutOfMemoryError. It is set even where
/// no agent is told, as when a virtual thread has no room to park. No table names it, so this finds the one
/// place in the JVM's code that swaps a word and then tests HeapDumpOnOutOfMemoryError. Nothing on another
/// processor.
std::optional<Address> FindOutOfMemoryLatch(const LibraryImage& library, const VmStructs& vm);

}  // namespace heapcensus::hotspot
