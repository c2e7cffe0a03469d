#pragma once

#include <map>
#include <string>

#include "explore/browser.h"
#include "heapcensus/report.h"

namespace heapcensus::explore {

/// The pages of `heapcensus explore`. All lie side by side, so their links need not know where.
class WebPages {
 public:
  using Parameters = std::map<std::string, std::string>;

  struct Page {
    int status = 200;
    std::string html;
  };

  /// `report` is the first page.
  WebPages(Browser& browser, const Report& report);

  /// `name` is the last part of the address. A failure is a page too.
  Page Get(std::string_view name, const Parameters& parameters);

 private:
  Browser& browser_;
  std::string dump_name_;
  std::string report_;
};

}  // namespace heapcensus::explore
