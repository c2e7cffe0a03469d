#pragma once

#include <string_view>

namespace heapcensus {

/// Writes one line to standard error. If that fails too, there is nobody left to tell.
void Diagnose(std::string_view message) noexcept;

}  // namespace heapcensus
