#pragma once

#include <string>
#include <string_view>

namespace heapcensus {

// What tells a credential without knowing the program. docs/security.md lists the rules.

inline constexpr std::string_view kMasked = "(masked)";

/// Of a field, a class, a map's key, a header or a parameter.
bool IsSecretName(std::string_view name);

/// `text` with each part that has a credential's shape replaced by kMasked.
std::string WithoutCredentials(std::string_view text);

}  // namespace heapcensus
