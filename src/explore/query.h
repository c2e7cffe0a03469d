#pragma once

#include <string>
#include <vector>

#include "explore/heap_view.h"

namespace heapcensus::explore {

struct QueryResult {
  std::vector<std::string> columns;
  std::vector<std::vector<Cell>> rows;
  std::uint64_t first = 0;  ///< The number of the first row, from 0.
  bool has_more = false;
  std::vector<std::string> warnings = {};
  std::vector<std::string> notes = {};
};

/// Runs one statement that only reads, and gives up to `rows` rows from `first` on. Throws a Failure.
QueryResult RunQuery(HeapView& view, Host& host, std::string_view sql, std::uint64_t first,
                     std::uint64_t rows);

/// A name in double quotes, or a text in single ones, as SQL has them.
std::string SqlQuoted(std::string text, char quote);

}  // namespace heapcensus::explore
