# Turns the page's style and script into a C++ source, PAGE_ASSETS_SOURCE.
set(page "${PROJECT_SOURCE_DIR}/src/report/page")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page}.css ${page}.js src/report/sql_box.js)
file(READ ${page}.css PAGE_STYLE)
file(READ ${page}.js PAGE_SCRIPT)
file(READ src/report/sql_box.js SQL_BOX_SCRIPT)
set(PAGE_ASSETS_SOURCE "${PROJECT_BINARY_DIR}/page_assets.cc")
file(CONFIGURE OUTPUT ${PAGE_ASSETS_SOURCE} @ONLY CONTENT [[
#include "report/page_assets.h"
const std::string_view heapcensus::kPageStyle = R"page(@PAGE_STYLE@)page";
const std::string_view heapcensus::kPageScript = R"page(@PAGE_SCRIPT@)page";
const std::string_view heapcensus::kSqlBoxScript = R"page(@SQL_BOX_SCRIPT@)page";
]])
