#pragma once

#include <string>

#include "explore/object_page.h"
#include "explore/query.h"
#include "report/formats.h"

namespace heapcensus::explore {

// Pages and results as text, JSON and CSV. docs/inspect.md and docs/sql.md describe them.

/// What follows an item's class and identifier: its size, its value and its names. A text is cut to
/// `longest`.
std::string DetailsText(const Item& item, std::size_t longest = 120);
/// `Entries 31 to 60 of 1,200`
std::string TitleText(const Listing& list);
/// The labelled lines at the top of a page, but for the dominator.
std::vector<std::pair<std::string, std::string>> FactsOf(const ObjectPage& page);

/// `next_page` is how to ask for a page, as in `--page`.
std::string FormatText(const ObjectPage& page, const Paging& paging, std::string_view next_page);
std::string FormatJson(const ObjectPage& page, Display display);

/// Without its warnings and notes.
std::string FormatTable(const QueryResult& result);
std::string FormatJson(const QueryResult& result, Display display);
std::string FormatCsv(const QueryResult& result, Display display);

}  // namespace heapcensus::explore
