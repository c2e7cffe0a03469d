#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "explore/heap_view.h"
#include "heapcensus/holders.h"

namespace heapcensus::explore {

/// An object or a primitive value, in a few words.
struct Item {
  std::string id;    ///< Empty for null and for a primitive.
  std::string type;  ///< Empty for null.
  std::optional<std::uint64_t> retained_bytes = {};
  std::optional<std::uint64_t> size = {};  ///< The entries of a collection, or the length of an array.
  Cell value = {};
  std::vector<NamedValue> names = {};  ///< What tells it from others of its class.
};

/// One page of a list.
struct Listing {
  struct Row {
    std::string name;  ///< A field, an index or a frame.
    std::optional<Item> item;
    std::optional<Item> key = {};
  };

  std::string key;  ///< In JSON, and in Paging.
  std::string title;
  std::uint64_t total = 0;
  std::uint64_t first = 0;  ///< The number of the first row, from 0.
  std::vector<Row> rows = {};
};

struct Paging {
  std::uint64_t rows = 30;
  std::uint64_t page = 1;
  std::map<std::string, std::uint64_t> pages = {};  ///< For the lists that are not at `page`.

  std::uint64_t First(const std::string& key) const {
    return ((pages.contains(key) ? pages.at(key) : page) - 1) * rows;
  }
};

struct ObjectPage {
  Item object;
  std::uint64_t bytes = 0;
  std::string loader;  ///< Of its class, or of the class that it stands for.
  std::optional<Item> dominator;
  std::optional<Tally> instances;  ///< For a class.
  std::vector<Listing> lists;
  RootPath path;
  std::vector<std::string> warnings = {};
  std::vector<std::string> notes = {};
};

Item ItemOf(HeapView& view, Node node);
ObjectPage PageOf(HeapView& view, Node node, const Paging& paging);

// These have the objects that retain most first.

/// What the object dominates directly; for kNoNode, the top of the tree.
Listing DominatedBy(HeapView& view, Node node, const Paging& paging);
Listing InstancesOf(HeapView& view, const std::vector<ClassId>& classes, const Paging& paging);
Listing ThreadsOf(HeapView& view, const Paging& paging);

}  // namespace heapcensus::explore
