#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace heapcensus {

/// The whole of a kernel file; empty if it cannot be read.
std::string ReadKernelFile(const std::string& path);

/// The paths of what is in a folder; empty if it cannot be read, or goes meanwhile.
std::vector<std::string> FolderEntries(const std::string& folder);

/// The state of the process or thread with that folder in /proc, such as `R` or `Z`; 0 if it has gone.
char ProcessState(const std::string& folder);

/// The number that `text` starts with, spaces aside.
std::optional<std::uint64_t> LeadingNumber(std::string_view text);

/// Adds up the numbers on all lines of the form `key 123` or `key: 123 kB`.
std::optional<std::uint64_t> SumOfKey(std::string_view text, std::string_view key);

/// This process's resident anonymous memory.
std::optional<std::uint64_t> ResidentBytes();

/// Of this process.
std::optional<std::uint64_t> ThreadCount();

/// The memory that would come free if process `pid` ended: its unshared pages, among them those that
/// its parent has copied on write, and its page tables. Walks those tables, so it takes a few
/// milliseconds for each resident gigabyte.
std::optional<std::uint64_t> ExclusiveBytes(int pid);
/// The part of that which the text of a forked process's smaps tells.
std::optional<std::uint64_t> PrivateBytesIn(std::string_view smaps);

}  // namespace heapcensus
