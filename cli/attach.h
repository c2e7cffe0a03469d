#pragma once

#include "cli/jvm_process.h"
#include "cli/waiting.h"

namespace heapcensus::cli {

/// HotSpot's attach protocol. Act as the JVM's user meanwhile. Failures are thrown.
class Attach {
 public:
  /// What became of a load.
  struct Loaded {
    std::optional<int> code;  ///< The agent's, if it ran.
    std::string complaint;    ///< Otherwise the JVM's, if it has any.
  };

  Attach(const JvmProcess& jvm, const Descriptor& tmp, Waiting& waiting)
      : jvm_(jvm), tmp_(tmp), waiting_(waiting) {}

  Loaded Load(const std::string& library, const std::string& options);

 private:
  Descriptor Connect() const;
  Descriptor StartListener();

  const JvmProcess& jvm_;
  const Descriptor& tmp_;
  Waiting& waiting_;
};

/// Connects to a socket of that JVM, and of no other process. Invalid on failure.
Descriptor ConnectToJvm(const JvmProcess& jvm, const Descriptor& folder, const std::string& name);

}  // namespace heapcensus::cli
