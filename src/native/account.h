#pragma once

#include <optional>
#include <string>

#include "heapcensus/process.h"
#include "native/allocator.h"

namespace heapcensus::native {

/// What the JVM tells about its memory.
struct JvmMemory {
  Range heap;
  std::optional<std::vector<Range>>
      heap_used;  ///< In ascending order, where that can be told while the JVM runs.
  std::uint64_t heap_used_bytes = 0;
  std::uint64_t heap_limit_bytes = 0;
  std::vector<Range> code;
  std::uint64_t code_limit_bytes = 0;
  Address collector = 0;  ///< Its record, in a block of malloc's.
  /// The size of a table that the collector describes in words, or that does not go by the heap's size.
  std::uint64_t odd_table_bytes = 0;
  Range shared_classes;
  std::optional<std::uint64_t> metaspace_limit_bytes;
  std::uint64_t direct_limit_bytes = 0;
  Address any_function = 0;  ///< In the JVM's library.
};

/// The account as far as the kernel's tables tell it. It reads no memory, so it is safe in the JVM's own
/// process, and it takes a few milliseconds for each gigabyte.
struct Outline {
  /// Throws a Failure if the kernel does not tell.
  explicit Outline(JvmMemory its_jvm);

  /// Claims what is known without reading any memory.
  void ClaimKnown(AddressSpace& space) const;

  JvmMemory jvm;
  Libraries libraries;
  ProcessMemory process;
  /// The kernel's table calls a page present that has only been read, though all such pages are one page of
  /// zeros. Collectors read their tables so.
  std::uint64_t unwritten_bytes = 0;

  /// Takes those off, and adds up the parts.
  void Total(ProcessMemory& account) const;
};

/// What only the helper can ask of the JVM, once malloc has been walked.
struct JvmInsides {
  std::vector<Address> metadata;  ///< Addresses in metaspace, some in each of its reservations.
  std::optional<std::uint64_t> code_used_bytes;
};

/// The whole account, in the helper. It divides up the anonymous memory that the outline could only guess at.
class Account {
 public:
  /// Make it right after the fork. MallocWalk explains `wants_blocks`.
  Account(const Outline& its_outline, const std::function<bool(std::uint64_t, std::uint64_t)>& wants_blocks,
          const std::function<JvmInsides()>& ask_jvm);

  const Outline& outline;
  AddressSpace space;
  const Residency resident;
  std::unique_ptr<Blocks> blocks;  ///< Null unless they were wanted, and the allocator is known.
  ProcessMemory process;
  std::string malloc_note;  ///< Why malloc could not be walked, if so.
};

}  // namespace heapcensus::native
