#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "heapcensus/holders.h"

namespace heapcensus {

// The parts of a report that account for all of the process's memory. docs/memory.md defines them.

struct MemoryPart {
  std::string kind;
  std::uint64_t bytes = 0;                        ///< Resident.
  std::optional<std::uint64_t> used_bytes = {};   ///< Allocated, whether or not it is resident.
  std::optional<std::uint64_t> limit_bytes = {};  ///< What it may grow to.
  std::optional<std::uint64_t> count = {};        ///< Of threads, of files, or of malloc's arenas.
};

struct MappedFile {
  std::string path;
  std::uint64_t bytes = 0;  ///< Resident.
  std::uint64_t mapped_bytes = 0;
  std::string holder = {};  ///< The field that holds its buffer.
};

struct ContainerCharge {
  std::uint64_t limit_bytes = 0;
  std::uint64_t charged_bytes = 0;
  std::uint64_t working_set_bytes = 0;
  std::vector<MemoryPart> parts;  ///< They add up to the charge.
};

struct ProcessMemory {
  std::uint64_t resident_bytes = 0;
  std::vector<MemoryPart> parts;  ///< They add up to that.
  std::uint64_t heap_committed_bytes = 0;
  std::uint64_t heap_limit_bytes = 0;
  std::uint64_t direct_limit_bytes = 0;
  std::string allocator;
  std::optional<std::uint64_t> trim_bytes;  ///< What malloc_trim would return.
  std::vector<MappedFile> files;            ///< The largest.
  std::optional<ContainerCharge> container;

  /// Of one part; 0 if there is none.
  std::uint64_t BytesOf(std::string_view kind) const {
    const MemoryPart* part = Find(kind);
    return part == nullptr ? 0 : part->bytes;
  }
  const MemoryPart* Find(std::string_view kind) const {
    for (const MemoryPart& part : parts) {
      if (part.kind == kind) return &part;
    }
    return nullptr;
  }
};

/// Some of malloc's blocks, and who holds them.
struct NativeOwner {
  std::string kind;  ///< `java`, `cleaner`, `library`, `jvm` or `none`.
  std::string owner;
  std::uint64_t count = 0;  ///< Of blocks.
  std::uint64_t bytes = 0;
  std::uint64_t resident_bytes = 0;
  std::optional<std::uint64_t> objects =
      {};                    ///< The Java objects that hold them, or the leaked blocks that hold the rest.
  std::string summary = {};  ///< This and the rest are for the large ones.
  std::string remedy = {};
  std::optional<RootPath> path = {};
  std::optional<Allocated> allocated = {};
};

/// What large objects leave unused in the regions that they have to themselves.
struct RegionWaste {
  std::uint64_t region_bytes = 0;
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  std::uint64_t resident_bytes = 0;
  std::string class_name = {};  ///< This and the rest are known where it matters.
  std::uint64_t usual_bytes = 0;
  std::string holder = {};
  std::optional<RootPath> path = {};
  std::optional<std::uint64_t> better_region_bytes = {};
};

struct Diagnosis {
  std::string kind;
  std::string summary;
  std::string remedy;
};

}  // namespace heapcensus
