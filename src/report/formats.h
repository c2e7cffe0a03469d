#pragma once

#include <string>
#include <string_view>

#include "heapcensus/report.h"

namespace heapcensus {

std::string FormatText(const Report& report);

/// One line, with its line feed.
std::string FormatJson(const Report& report);

std::string_view NameOf(Trigger trigger);

}  // namespace heapcensus
