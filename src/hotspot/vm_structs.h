#pragma once

#include <jni.h>

#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "hotspot/memory.h"

namespace heapcensus::hotspot {

/// The tables in which HotSpot describes its own structures to debuggers, and its flags.
///
/// A name is `Type::field` for a field's offset or a static field's address, `Type` for a size, or the name
/// of a constant.
class VmStructs {
 public:
  using Names = std::initializer_list<std::string_view>;

  /// Throws a Failure if the JVM is not HotSpot.
  explicit VmStructs(JavaVM& vm);

  /// The first of `names` that this JVM has; JDKs rename things.
  std::optional<Address> Find(Names names) const;
  /// Throws a Failure where Find gives nothing.
  Address Get(Names names) const;

  /// Nothing if this JVM has no such flag.
  template <class T>
  std::optional<T> Flag(std::string_view name) const {
    const auto found = flags_.find(name);
    if (found == flags_.end()) return std::nullopt;
    return Load<T>(found->second);
  }
  /// For a flag that this JVM has.
  Address FlagAddress(std::string_view name) const { return flags_.at(name); }
  bool IsOn(std::string_view flag) const { return Flag<bool>(flag).value_or(false); }

  /// The feature release, such as 17.
  int Jdk() const;

 private:
  void ReadTables(void* library);
  void ReadFlags();

  std::map<std::string, Address, std::less<>> entries_;
  std::map<std::string_view, Address, std::less<>> flags_;
};

}  // namespace heapcensus::hotspot
