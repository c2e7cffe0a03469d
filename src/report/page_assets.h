#pragma once

#include <string_view>

namespace heapcensus {

// page.css and page.js, which cmake/PageAssets.cmake compiles in.
extern const std::string_view kPageStyle;
extern const std::string_view kPageScript;

}  // namespace heapcensus
