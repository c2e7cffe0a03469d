#pragma once

#include <optional>
#include <vector>

#include "explore/relations.h"

namespace heapcensus::explore {

/// Goes through the rows of a Relation.
class Scan {
 public:
  /// With `group_by`, rows come in the order of that column. SQLite would sort them all for that, and this
  /// sorts only the distinct values.
  Scan(const Relation& relation, Rows rows, std::optional<std::size_t> group_by, Supervisor& supervisor);

  bool is_over() const { return is_over_; }
  /// The same for the same row in another scan, which is how SQLite joins the two sides of an OR.
  std::uint64_t row_id() const {
    return relation_.key == Relation::Key::kId ? row_.node : key_ ^ (row_.node << 32);
  }
  void Next();
  const Cell& At(std::size_t column);

 private:
  void Group(std::size_t column, Supervisor& supervisor);
  Row RowAt(std::uint64_t key) const { return rows_.objects != nullptr ? Row{key} : rows_.list[key]; }

  const Relation& relation_;
  Rows rows_;
  std::uint64_t next_ = 0;
  std::uint64_t key_ = 0;  // The row's node, or its place in the list.
  Row row_;
  bool is_over_ = false;
  Cell cell_;

  std::optional<std::size_t> group_by_;
  MappedVector<std::uint32_t> order_;                   // The keys.
  std::vector<std::pair<Cell, std::uint64_t>> groups_;  // Each with its end in `order_`.
  std::size_t group_ = 0;
};

}  // namespace heapcensus::explore
