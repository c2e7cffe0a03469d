#pragma once

#include <map>
#include <string>
#include <vector>

#include "graph/class_layout.h"
#include "heapcensus/report.h"

namespace heapcensus::test {

/// Writes a tiny heap dump, so that a test can have a heap with values and no JVM.
class DumpBuilder {
 public:
  using Id = std::uint64_t;
  using Values = std::vector<std::pair<std::string, std::uint64_t>>;

  DumpBuilder();

  /// `fields` is as in `name I:size J:address`: a reference unless a letter gives its type.
  Id Class(const std::string& name, const std::string& fields = "",
           const std::string& super = "java.lang.Object");
  void Static(const std::string& class_name, const std::string& field, Id value) {
    classes_.at(class_name).statics.emplace_back(field, value);
  }
  /// Fields that are not named are zero.
  Id New(const std::string& class_name, const Values& values = {});
  Id Array(const std::vector<Id>& elements);
  Id Bytes(const std::string& contents);
  Id String(const std::string& text) { return New("java.lang.String", {{"value", Bytes(text)}}); }
  Id List(std::vector<Id> elements, std::size_t room = 0);
  Id Map(const std::vector<std::pair<Id, Id>>& entries);

  void Skip(std::uint64_t bytes) { Allocate(bytes); }

  std::string File() const;
  Report Ask(const std::string& request) const;
  std::string Text(const std::string& request) const;

 private:
  struct Type {
    Id id = 0;
    std::string super;
    std::vector<std::pair<std::string, ValueType>> fields;
    Values statics;
  };

  /// Objects lie side by side, as a JVM with compressed references has them.
  Id Allocate(std::uint64_t bytes) { return std::exchange(top_, top_ + (bytes + 7) / 8 * 8); }

  std::map<std::string, Type> classes_;
  std::string objects_;
  Id top_ = 0x1000;
};

Report AskDump(const std::string& file, const std::string& request);

}  // namespace heapcensus::test
