#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "explore/contents.h"
#include "hprof/reader/marked_dump.h"

namespace heapcensus::explore {

/// A dump's live heap, as pages and queries name things in it.
class HeapView {
 public:
  HeapView(hprof::Dump& file, bool with_unrooted, const Request& request, Host& host,
           const hprof::Progress& progress);

  /// The live object with that identifier, or kNoNode.
  Node Find(std::uint64_t id) const {
    return live.IsLive(dump.heap().Find(id)) ? dump.heap().Find(id) : kNoNode;
  }
  Node Find(std::string_view id) const;
  /// The classes of that name, in all loaders. It may lack its package if that leaves no doubt. Throws a
  /// Failure.
  std::vector<ClassId> ClassesNamed(std::string_view name) const;

  std::string IdOf(Node node) const;
  /// `Shop`, or `class Shop` for its Class object.
  std::string TypeOf(Node node) const;
  /// The entries of a collection, or the length of an array.
  std::optional<std::uint64_t> SizeOf(Node node) const;
  /// `.value`, `static Shop.ORDERS`, `[]`, `(its class)`
  std::string ReferenceText(Node from, Edge edge, Node to) const;
  /// For one who has been through all that ForEachEntry gives.
  void WarnIfEntriesLack(Node collection, std::uint64_t found);
  std::vector<Node> Threads() const;
  RootPath PathTo(Node node);

  hprof::MarkedDump dump;
  LiveHeap& live = dump.Live();
  Contents contents;
  std::set<std::string> warnings;  ///< For the question that is being answered.
};

/// Nothing unless `text` is `0x` and hexadecimal digits.
std::optional<std::uint64_t> ParseId(std::string_view text);

}  // namespace heapcensus::explore
