#pragma once

#include <string>
#include <vector>

#include "heapcensus/report.h"

namespace heapcensus {

// Wording that the text, the page and the suspects' sentences share. Nothing here escapes a name.

/// `96.2%`; never rounds to 0% or 100%.
std::string Share(std::uint64_t bytes, std::uint64_t total);
/// `+1,200`, `-3`, `0`
std::string SignedCount(std::int64_t change);
std::string SignedBytes(std::int64_t change);

/// The JDK's three loaders go unmentioned.
std::string ClassLabel(std::string_view name, std::string_view loader);
/// `value (8), key (1)`: the first few.
std::string FieldsText(const std::vector<FieldUse>& fields);
/// What follows "held by".
std::string RootText(const RootRow& root);

/// `thread "main"`, `8 threads ("a", "b", ...)`
std::string ThreadsText(const RootPath& path);
/// What holds the path's first object.
std::string OriginText(const RootPath& path);
/// A class's name, and the identifier of its instance if that has one.
inline std::string WithId(const std::string& name, const std::string& id) {
  return id.empty() ? name : name + ' ' + id;
}

/// In quotes, with the quotes and backslashes in it escaped.
std::string Quoted(std::string text);
/// ` {name = "a", id = 7}`, or nothing.
std::string ValuesText(const std::vector<NamedValue>& values);
/// The `field` of a PathStep or a Retainer, with a dot if it is an instance field.
std::string ReferenceText(const auto& step) {
  return step.kind == ReferenceKind::kField ? '.' + step.field : step.field;
}

/// One line of a path.
struct PathLine {
  std::string reference;  ///< `.value`, `[]`, `static Shop.ORDERS`, `(a value)`; in the first line, the root.
  std::string name;
  std::string remark;  ///< The values, and ` (and on through next)`.
  bool is_blamed = false;
  std::string id = {};
};
/// The way through a collection is one line.
std::vector<PathLine> LinesOf(const RootPath& path);

/// `Suspect 2 (part of suspect 1): …`
std::string VerdictText(const Suspect& suspect, std::size_t place);
/// For the kind of a MemoryChange or a MemoryPart.
std::string MemoryName(std::string kind);

/// `Batch.run(Batch.java:12)`
std::string FrameText(const StackFrame& frame);
/// `40 s`, `3 h`: one rough figure.
std::string AgeText(std::uint64_t millis);
/// `the oldest 3 h ago; still arriving`
std::string AgesText(const Site& site);
/// `thread "main" left Batch.run by an exception`
std::string CallText(const Call& call, Trigger trigger);
/// `histogram of Shop (pid 42)`
std::string TitleText(const Report& report);

}  // namespace heapcensus
