#pragma once

#include <cstdint>
#include <string_view>

#include "base/flat_table.h"

namespace heapcensus {

/// Tells contents that it has met before, by their 64-bit hashes. Where those of a whole heap would not fit,
/// the hashes are split into shares, and the caller goes over the heap once for each.
class ContentsSet {
 public:
  /// `most` is a bound on the number of different contents.
  ContentsSet(std::uint64_t most, std::uint64_t room_bytes);

  /// Never 0. Equal bytes of different `kind` are different contents.
  static std::uint64_t HashOf(std::string_view bytes, std::uint64_t kind);

  /// False for a hash of another share.
  bool IsCopy(std::uint64_t hash);
  /// Forgets everything. Returns false after the last share.
  bool NextShare();
  bool is_first_share() const { return share_ == 0; }

 private:
  std::uint64_t shares_;
  std::uint64_t share_ = 0;
  FlatTable<std::uint64_t> slots_;
  std::size_t count_ = 0;
};

}  // namespace heapcensus
