#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "graph/class_layout.h"

namespace heapcensus {

// All that is known about collections by name. The JDK's have kept their fields' names from JDK 8 on. A
// library's collection is known as far as it uses the same names, or wraps one of the JDK's.

/// One of the JDK's collections or builders, and every class that extends it.
struct CollectionSpec {
  enum class Sizing : std::uint8_t {
    kUnknown,
    kExact,
    kRing,    ///< One slot stays free.
    kHashed,  ///< At most three quarters full.
    kPairs,   ///< Two slots for an entry, and at most two thirds full.
    kFixed,   ///< Its size is a bound that somebody chose, or it has no array.
  };
  enum class Trait : std::uint8_t { kNone, kSet, kBuilder, kKeepsNoCount };

  std::string_view name;
  Trait trait = Trait::kNone;
  Sizing sizing = Sizing::kUnknown;
  std::string_view count = {};  ///< Empty if no plain field has it.
  std::string_view table = {};
};

/// The row of the nearest class in that lineage; null if it has none. A heap dump does not tell a class's
/// interfaces, so this goes by superclasses.
inline const CollectionSpec* CollectionSpecOf(const ClassLayout& layout) {
  using enum CollectionSpec::Sizing;
  using enum CollectionSpec::Trait;
  static constexpr auto kSpecs = std::to_array<CollectionSpec>({
      {"java.util.ArrayList", kNone, kExact, "size", "elementData"},
      {"java.util.Vector", kNone, kExact, "elementCount", "elementData"},
      {"java.util.PriorityQueue", kNone, kExact, "size", "queue"},
      {"java.util.concurrent.PriorityBlockingQueue", kNone, kExact, "size", "queue"},
      {"java.util.ArrayDeque", kKeepsNoCount, kRing, "", "elements"},
      {"java.util.HashMap", kNone, kHashed, "size", "table"},
      {"java.util.Hashtable", kNone, kHashed, "count", "table"},
      {"java.util.WeakHashMap", kNone, kHashed, "size", "table"},
      {"java.util.concurrent.ConcurrentHashMap", kNone, kHashed, "", "table"},
      {"java.util.IdentityHashMap", kNone, kPairs, "size", "table"},
      {"java.lang.AbstractStringBuilder", kBuilder, kExact, "count", "value"},
      {"java.io.ByteArrayOutputStream", kBuilder, kExact, "count", "buf"},
      {"java.io.CharArrayWriter", kBuilder, kExact, "count", "buf"},
      {"java.util.LinkedList", kNone, kFixed, "size"},
      {"java.util.TreeMap", kNone, kFixed, "size"},
      {"java.util.concurrent.CopyOnWriteArrayList", kKeepsNoCount, kFixed, "", "array"},
      {"java.util.concurrent.ArrayBlockingQueue", kNone, kFixed, "count", "items"},
      {"java.util.concurrent.LinkedBlockingQueue", kNone, kFixed},
      {"java.util.concurrent.LinkedBlockingDeque", kNone, kFixed, "count"},
      {"java.util.concurrent.ConcurrentLinkedQueue", kKeepsNoCount, kFixed},
      {"java.util.concurrent.ConcurrentLinkedDeque", kKeepsNoCount},
      {"java.util.concurrent.LinkedTransferQueue", kKeepsNoCount},
      {"java.util.concurrent.ConcurrentSkipListMap", kKeepsNoCount},
      {"java.util.AbstractSet", kSet},
      {"java.util.concurrent.ConcurrentHashMap$KeySetView", kSet},
      {"java.util.Collections$SynchronizedSet", kSet},
      {"java.util.Collections$UnmodifiableSet", kSet},
      {"java.util.AbstractCollection"},
      {"java.util.AbstractMap"},
      {"java.util.Dictionary"},
      {"java.util.Collections$SynchronizedCollection"},
      {"java.util.Collections$UnmodifiableCollection"},
      {"java.util.Collections$CheckedCollection"},
      {"java.util.TaskQueue"},
      {"java.util.concurrent.ForkJoinPool$WorkQueue"},
      {"java.lang.ThreadLocal$ThreadLocalMap"},
  });
  for (const std::string& name : layout.lineage) {
    if (const auto* spec = std::ranges::find(kSpecs, name, &CollectionSpec::name); spec != kSpecs.end())
      return spec;
  }
  return nullptr;
}

inline bool HasTrait(const ClassLayout& layout, CollectionSpec::Trait trait) {
  return CollectionSpecOf(layout) != nullptr && CollectionSpecOf(layout)->trait == trait;
}

/// From a wrapper to the collection that does its work.
inline constexpr std::array kWrappedFields{"map",   "m",          "c",    "al",         "q",    "delegate",
                                           "cache", "localCache", "data", "backingMap", "impl", "state"};
/// Only forwards: links back and across would lead to the same nodes again.
inline constexpr std::array kOnwardFields{
    "table",   "elementData", "elements", "array",   "queue",   "items",   "segments", "first",
    "head",    "root",        "node",     "next",    "left",    "right",   "rootNode", "content",
    "tree",    "_left",       "_right",   "tl",      "_more",   "_root",   "tail",     "prefix1",
    "prefix2", "data2",       "data3",    "data4",   "data5",   "data6",   "prefix3",  "prefix4",
    "prefix5", "suffix5",     "suffix4",  "suffix3", "suffix2", "suffix1", "values"};
inline constexpr std::array kKeyFields{"key", "_key", "referent"};
inline constexpr std::array kValueFields{"value", "val", "item", "valueReference", "_value", "_first"};
inline constexpr std::array kCountFields{"size",        "elementCount", "count",  "size0",
                                         "_size",       "cnt",          "_count", "length0",
                                         "contentSize", "tableSize",    "curSize"};

/// Libraries of collections that need not extend the JDK's. Every class in them is a collection, or a part of
/// one.
inline bool IsOfCollectionLibrary(std::string_view name) {
  constexpr std::array kStarts{"scala.collection.",
                               "clojure.lang.Persistent",
                               "clojure.lang.APersistent",
                               "clojure.lang.Cons",
                               "clojure.lang.LazySeq",
                               "clojure.lang.ChunkedCons",
                               "clojure.lang.ArrayChunk",
                               "clojure.lang.MapEntry",
                               "clojure.lang.Atom",
                               "clojure.lang.Ref",
                               "clojure.lang.Agent",
                               "clojure.lang.Volatile",
                               "clojure.lang.Delay",
                               "kotlin.collections.",
                               "kotlinx.collections.",
                               "com.google.common.collect.",
                               "it.unimi.dsi.fastutil.",
                               "io.netty.util.collection.",
                               "org.eclipse.collections.",
                               "gnu.trove.",
                               "com.carrotsearch.hppc.",
                               "org.agrona.collections.",
                               "org.jctools.",
                               "io.vavr.collection.",
                               "org.apache.spark.util.collection."};
  return std::ranges::any_of(kStarts, [&](std::string_view start) { return name.starts_with(start); });
}

/// For a class of such a library.
inline bool IsNamedLikeAPart(std::string_view name) {
  return name.ends_with("Node") || name.ends_with("Entry") || name.ends_with("$Tree") ||
         name.ends_with("$Red") || name.ends_with("$Black") ||
         name.find("Branch") != std::string_view::npos || name.ends_with("$TVal");
}

inline bool IsAmong(const auto& names, std::string_view name) { return std::ranges::count(names, name) > 0; }

/// The fields in which the JDK's collections count their entries. A dump without values keeps them.
inline bool IsCountField(std::string_view declarer, std::string_view field) {
  if (declarer.ends_with("ConcurrentHashMap$CounterCell")) return field == "value";
  const bool counts =
      IsAmong(kCountFields, field) || field == "baseCount" || field == "head" || field == "tail";
  const bool is_collection = declarer.ends_with("Map") || declarer.ends_with("List") ||
                             declarer.ends_with("Queue") || declarer.ends_with("Deque") ||
                             declarer.ends_with("Vector") || declarer.ends_with("Hashtable") ||
                             declarer.starts_with("java.util.ImmutableCollections");
  return counts && is_collection &&
         (declarer.starts_with("java.util.") || declarer == "java.lang.ThreadLocal$ThreadLocalMap");
}

}  // namespace heapcensus
