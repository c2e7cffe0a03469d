#pragma once

#include <vector>

#include "base/descriptor.h"
#include "cli/jvm_process.h"

namespace heapcensus::cli {

/// While it lives, we act as the JVM's user: JDK 8 admits no other. That user may be root, so what lies in a
/// container's files is still never followed or trusted.
class AsJvmUser {
 public:
  explicit AsJvmUser(const JvmProcess& jvm);
  AsJvmUser(AsJvmUser&&) = delete;
  ~AsJvmUser();

 private:
  uid_t uid_ = geteuid();
  gid_t gid_ = getegid();
  std::vector<gid_t> groups_;
};

/// Opens a folder as the JVM sees it. Its symbolic links cannot lead out of its own root. Invalid on failure.
Descriptor OpenFolderOf(const JvmProcess& jvm, const std::string& path);

/// The same, given the JVM's root.
Descriptor OpenFolderBelow(const Descriptor& root, const std::string& path);

/// How we reach `name` in an open folder.
std::string PathThrough(const Descriptor& folder, std::string_view name);

/// A new folder in the JVM's /tmp that only its user may enter. It is removed with all that is in it.
class Workspace {
 public:
  /// Act as the JVM's user meanwhile. Throws a Failure.
  Workspace(const JvmProcess& jvm, const Descriptor& tmp);
  Workspace(Workspace&&) = delete;
  ~Workspace();

  /// A file's path for us. It is then removed in the end.
  std::string Ours(const std::string& name);
  std::string Theirs(const std::string& name) const { return "/tmp/" + name_ + '/' + name; }

  /// What the JVM has written there; empty if that is no plain file of a sane size.
  std::string Read(const std::string& name) const;
  /// Returns the JVM's path of the copy.
  std::string PlaceLibrary(const Descriptor& library);

 private:
  const JvmProcess& jvm_;
  const Descriptor& tmp_;
  std::string name_;
  Descriptor folder_;
  std::vector<std::string> files_;
};

}  // namespace heapcensus::cli
