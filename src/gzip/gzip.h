#pragma once

#include <string>
#include <string_view>

namespace heapcensus {

/// One gzip member. A file may have any number of them in a row.
std::string Gzip(std::string_view bytes, std::string comment = "");

}  // namespace heapcensus
