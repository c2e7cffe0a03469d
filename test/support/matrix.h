#pragma once

#include <optional>
#include <ostream>

#include "test/support/process.h"

namespace heapcensus::test {

/// A JDK and the flags to run it with.
struct JvmConfig {
  int jdk = 0;  ///< 0: the JDK that built the project.
  std::string collector = "G1";
  Words flags = {};

  /// Nothing if scripts/install-jdks has not installed it.
  std::optional<Path> Home() const;
  Words Arguments() const;
  bool Has(const std::string& flag) const;
  bool CanSnapshot() const { return !(collector == "Z" && jdk == 11) && collector != "ConcMarkSweep"; }
  /// Letters, digits and underscores.
  std::string Name() const;
};

inline std::ostream& operator<<(std::ostream& out, const JvmConfig& config) { return out << config.Name(); }

/// Every supported JDK with each of its collectors, and the object layouts in turn.
std::vector<JvmConfig> WholeMatrix();
/// Enough of those to have each JDK, collector and layout; all with $HEAPCENSUS_WHOLE_MATRIX.
std::vector<JvmConfig> Matrix();

/// Each supported JDK, with the collectors in turn.
std::vector<JvmConfig> EachJdk();

/// `usual`, unless $HEAPCENSUS_MATRIX lists JDKs: then those from `first_jdk` on, with G1 and ZGC.
std::vector<JvmConfig> ChosenOr(std::vector<JvmConfig> usual, int first_jdk = 0);

/// A file that the build has made. $HEAPCENSUS_LIBRARY and $HEAPCENSUS_CLI name others to test.
std::string Built(const std::string& name);
/// A file in the checkout.
std::string Source(const std::string& name);

}  // namespace heapcensus::test
