#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "explore/heap_view.h"

namespace heapcensus::explore {

// The tables and functions that SQL sees, without SQLite. docs/sql.md describes them.

/// What a table needs to work out the cells of one row.
struct Row {
  Node node = kNoNode;
  Node other = kNoNode;
  std::uint32_t number = 0;
  Edge edge = {};
};

/// The rows of one scan: a list, or many single objects.
struct Rows {
  MappedVector<Row> list = {};
  const NodeSet* objects = nullptr;
};

struct Relation {
  struct Column {
    std::string name;
    std::function<Cell(const Row&)> read;
    /// If it is set, rows for which it gives the same number have the same cell.
    std::function<std::uint64_t(const Row&)> source = {};
  };
  enum class Key {
    kNone,
    kId,        ///< The first column is an identifier, and finds its row at once.
    kArgument,  ///< It is called with an object, as in `entries(id)`.
    kOptionalArgument,
  };

  std::vector<Column> columns;
  Key key = Key::kNone;
  /// Given the key, if the query has one; kNoNode if that is no live object.
  std::function<Rows(std::optional<Node>)> rows;
};

inline constexpr std::array kRelationNames{"objects", "classes",   "fields",    "threads",   "roots",
                                           "entries", "referrers", "referents", "dominated", "frames"};

/// One of kRelationNames, a class, or a class and `+`. Throws a Failure if there is none.
Relation RelationNamed(HeapView& view, std::string_view name);

/// The tables and functions in a paragraph, for one who has no manual at hand.
std::string_view SqlSummary();

struct Function {
  const char* name;
  bool takes_object;  ///< As its first argument. If that is no live object, the result is null.
  bool takes_text;
  Cell (*call)(HeapView& view, Node object, std::string_view text);
};

std::span<const Function> Functions();

// In class_relation.cc
Relation RelationOfClass(HeapView& view, std::string_view name);

// The columns that several tables have, about a row's `node`.
Relation::Column IdColumn(HeapView& view);
Relation::Column ClassColumn(HeapView& view);
Relation::Column BytesColumn(HeapView& view);
Relation::Column RetainedColumn(HeapView& view);

inline Cell CountCell(std::uint64_t count) { return static_cast<std::int64_t>(count); }
inline Cell IdCell(const HeapView& view, Node node) { return node == kNoNode ? Cell{} : view.IdOf(node); }

}  // namespace heapcensus::explore
