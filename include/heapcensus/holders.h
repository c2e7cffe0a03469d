#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "heapcensus/sites.h"

namespace heapcensus {

// The parts of a report that say who holds the memory. docs/leaks.md defines them.

/// Something of the heap's contents, which a report has only with `values`.
struct NamedValue {
  /// The fields that lead to it, `key` for the map key of an object, or `key prefix` for what all of a map's
  /// keys start with. Empty for an object's own value.
  std::string name;
  std::string value;
  bool is_number = false;
};

/// What the `field` of a PathStep or a Retainer names.
enum class ReferenceKind {
  kField,
  kStaticField,
  kOther,  ///< An element, a local variable, a link of the JVM's own, or none.
};

/// One reference on a path, and the class of the object that it leads to.
struct PathStep {
  /// `value`, `static Shop.ORDERS`, `[]`, or a link of the JVM's own in brackets. Empty for the root itself.
  std::string field;
  std::string name;
  /// The fields of a list or tree that lead on, any number of times, to another object of that class.
  std::vector<std::string> repeats;
  /// Within a collection: `inner` for its own tables and nodes, or the `key`, `value` or `element` that it
  /// holds.
  std::string place = {};
  std::vector<NamedValue> values = {};
  ReferenceKind kind = ReferenceKind::kField;
  bool is_own = false;     ///< The user's code has that field.
  bool is_blamed = false;  ///< It is the one that the verdict names.
  std::string id = {};     ///< In a dump: the object, or one of those that the step stands for.
};

/// A shortest path from a root, root first.
struct RootPath {
  std::string root;                  ///< `static`, or the kind of a RootRow.
  std::vector<std::string> threads;  ///< For `stack` and `thread`: the first few names.
  std::uint64_t thread_count = 0;
  bool more_threads = false;  ///< The count is from a sample, so there may be more.
  std::string method;         ///< For `stack`, where it is known.
  bool soft = false;          ///< It passes a soft or finalizer reference, since no strong path exists.
  std::vector<PathStep> steps;
  /// The place of a static field at which a reader may start, since the steps before it only lead to its
  /// class.
  std::uint64_t start = 0;
};

/// The objects whose shortest paths have one shape.
struct HeldPath {
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  RootPath path;
  std::optional<Allocated> allocated = {};
};

/// Objects by the shapes of their paths, most bytes first.
struct Paths {
  std::string class_name;
  std::uint64_t count = 0;  ///< This and the next two cover the paths that are not listed too.
  std::uint64_t bytes = 0;
  std::uint64_t path_count = 0;
  std::vector<HeldPath> paths;
};

struct ContentRow {
  std::string name;
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
};

/// An object, or a group of like objects, in which memory accumulates.
struct Suspect {
  std::string summary;
  std::string name;  ///< Their class.
  std::uint64_t count = 0;
  std::uint64_t retained_bytes = 0;
  std::uint64_t retained_count = 0;
  std::vector<ContentRow> contents;  ///< The largest classes among what they retain.
  RootPath path;
  std::vector<RootPath> other_paths;          ///< Through the other references that must let go.
  std::string owner = {};                     ///< The reference to look at first, as the summary names it.
  std::optional<std::uint64_t> entries = {};  ///< Of the collection that the owner refers to.
  std::string value_class = {};               ///< Of most of those entries.
  std::optional<std::uint64_t> within = {};   ///< The number, from 1, of a suspect that retains this one.
  std::optional<std::uint64_t> native_bytes = {};  ///< For memory outside the heap: how much.
  std::vector<NamedValue> values = {};
  std::optional<Allocated> allocated = {};
  std::string id = {};       ///< In a dump: the object, or one of the group.
  bool is_unrooted = false;  ///< No root in the dump reaches it, so it may be garbage.
};

/// A node of the dominator tree, with like objects merged and small nodes left out.
struct Retainer {
  std::string field;  ///< Empty where several references lead here.
  std::string name;
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;  ///< Of these objects and all below them.
  std::vector<Retainer> children;
  ReferenceKind kind = ReferenceKind::kField;
  std::string id = {};  ///< In a dump: one of these objects.
};

/// One object that retains much.
struct ObjectRow {
  std::string name;  ///< Its class.
  std::uint64_t bytes = 0;
  std::uint64_t retained_bytes = 0;
  std::optional<std::uint64_t> entries;  ///< Of a collection.
  std::vector<Retainer> fields;          ///< The largest of those whose objects it alone holds.
  RootPath path;
  std::vector<NamedValue> values;
  std::optional<Allocated> allocated = {};
  std::string id = {};  ///< In a dump.
};

/// What would go if one field were cleared in all the objects that have it.
struct FieldRow {
  std::string field;  ///< `com.acme.Tenant.pending`, `static Shop.ORDERS`, or `local variables of Shop.main`.
  std::uint64_t count = 0;  ///< The objects that have it.
  std::uint64_t retained_bytes = 0;
  std::vector<std::string> within = {};  ///< The other fields that retain all of that too.
  std::optional<RootPath> path = {};     ///< Through the field of one such object.
  std::optional<std::int64_t> growth_bytes = {};
  bool growth_is_least = false;  ///< The earlier report did not list it, so it may have grown by more.
};

struct FieldSizes {
  std::uint64_t floor_bytes = 0;  ///< No field that is not listed retains more.
  std::vector<FieldRow> rows;
};

/// Objects of one kind that stand for memory outside the heap.
struct NativeRow {
  std::string kind;  ///< `direct_buffers`, `inflaters`, `deflaters`, `mapped_files` or `threads`.
  std::uint64_t count = 0;
  std::optional<std::uint64_t> bytes;
  std::string summary;
};

struct LoaderRow {
  std::string name;        ///< As in a ClassRow's `loader`.
  std::string class_name;  ///< Empty for the boot loader.
  std::uint64_t classes = 0;
  std::uint64_t count = 0;  ///< Instances of its classes.
  std::uint64_t bytes = 0;
  std::optional<std::uint64_t> retained_bytes;
  std::uint64_t duplicate_classes = 0;  ///< How many of its classes another loader has too.
  std::vector<std::string> duplicates;  ///< The first few.
  std::optional<RootPath> path;         ///< Absent for the JDK's loaders, which always stay.
};

struct Loaders {
  std::uint64_t count = 0;  ///< Those past `top` too.
  std::vector<LoaderRow> rows;
};

}  // namespace heapcensus
