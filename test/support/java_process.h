#pragma once

#include <nlohmann/json.hpp>

#include "test/support/matrix.h"
#include "test/support/process.h"

namespace heapcensus::test {

using Json = nlohmann::json;

struct Launch {
  JvmConfig config = {};
  Words arguments = {};  ///< More flags, the fixture's class, and its arguments.
  Words prefix = {};     ///< Goes before `java`.
  std::string library = Built("libheapcensus.so");
};

/// The flag that loads the agent at launch.
std::string AgentPath(const std::string& request);
/// One of the servers among the fixtures, with its libraries.
Launch Server(const std::string& name);

Words JavaCommand(const Launch& launch);

/// A JVM whose fixture has said that it is ready.
class JavaProcess : public Process {
 public:
  explicit JavaProcess(const Launch& launch);
  JavaProcess(JavaProcess&&) = delete;
  ~JavaProcess();

  /// Speaks the protocol that jcmd speaks, which also serves JDK 8 and starts no second JVM.
  std::string Attach(const Words& operation) const;
  /// Loads the agent, and returns its code.
  int Load(const std::string& request) const;
  /// The report for `request`. Throws if there is none.
  Json Ask(const std::string& request) const;
  std::string AskForText(const std::string& request) const;

  /// GC.class_histogram, as a report with `totals` and `classes`.
  Json ClassHistogram() const;

 private:
  std::string SocketPath() const { return "/tmp/.java_pid" + std::to_string(pid()); }

  std::string library_;
};

/// The rows whose name starts with `name` if that ends in `*`, or else equals it.
std::vector<Json> RowsNamed(const Json& rows, const std::string& name);
/// The only such row in a report's classes.
Json Row(const Json& report, const std::string& name);

}  // namespace heapcensus::test
