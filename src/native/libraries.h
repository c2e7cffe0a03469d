#pragma once

#include <string>
#include <vector>

#include "base/address.h"

namespace heapcensus::native {

struct Library {
  std::string name;  ///< Without its folder.
  Range all;
  std::vector<Range> data;  ///< Its variables and its tables of virtual functions.
};

/// What the helper must be told about the process, since it cannot safely ask the dynamic linker for a list.
class Libraries {
 public:
  Libraries();

  const std::vector<Library>& all() const { return all_; }
  /// Null if the address lies in none.
  const Library* At(Address address) const;
  /// The one whose `malloc` the process calls; null if that is not known.
  const Library* OfMalloc() const { return At(Symbol("malloc")); }
  /// 0 if no library has it.
  static Address Symbol(const char* name);

 private:
  std::vector<Library> all_;  // In ascending order.
};

}  // namespace heapcensus::native
