#pragma once

#include <string_view>

namespace heapcensus {

// page.css, page.js and sql_box.js, which cmake/PageAssets.cmake compiles in.
extern const std::string_view kPageStyle;
extern const std::string_view kPageScript;
extern const std::string_view kSqlBoxScript;

}  // namespace heapcensus
