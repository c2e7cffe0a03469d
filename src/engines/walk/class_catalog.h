#pragma once

#include <string_view>
#include <vector>

#include "driver/budget.h"
#include "graph/heap_graph.h"
#include "jvmti/handles.h"

namespace heapcensus {

/// Every loaded class, with its names. Holds one global reference to each, and tags it with its
/// position plus one in an environment of its own.
class ClassCatalog {
 public:
  struct Entry {
    jclass handle = nullptr;
    ClassInfo info;
  };

  /// Throws a Failure unless the budget has room for the classes, and for `more_bytes`.
  ClassCatalog(Jvm jvm, const Budget& budget, std::uint64_t more_bytes);

  /// Appends the classes that have loaded since.
  void Refresh();

  const std::vector<Entry>& entries() const { return entries_; }
  jvmtiEnv& env() const { return *env_; }

  /// A class that every JVM loads at start-up.
  jclass BootClass(std::string_view name) const;

 private:
  struct Loader {
    std::string label;
    bool is_jdks;
  };

  void Describe(jobject loader, ClassInfo& info);
  void FindSupertypes(Entry& entry);
  std::string OwnName(jobject loader);

  JNIEnv& jni_;
  OwnedEnv env_;
  GlobalRefs held_;
  std::vector<Entry> entries_;
  std::optional<jfieldID> loader_name_;  // Null where loaders have no names.
  std::vector<Loader> loaders_;          // Loaders have negative tags.
};

}  // namespace heapcensus
