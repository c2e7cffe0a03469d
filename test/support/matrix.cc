#include "test/support/matrix.h"

#include <algorithm>
#include <sstream>

namespace heapcensus::test {
namespace {

Path JdksFolder() {
  if (const char* folder = std::getenv("HEAPCENSUS_JDKS")) return folder;
  if (const char* cache = std::getenv("XDG_CACHE_HOME")) return Path(cache) / "heapcensus/jdks";
  const char* home = std::getenv("HOME");
  return Path(home == nullptr ? "/" : home) / ".cache/heapcensus/jdks";
}

/// The JDKs that $HEAPCENSUS_MATRIX lists, which take the place of the usual ones, with each of their
/// collectors.
std::vector<JvmConfig> ChosenMatrix() {
  const char* chosen = std::getenv("HEAPCENSUS_MATRIX");
  std::istringstream numbers(chosen == nullptr ? "" : chosen);
  std::vector<JvmConfig> matrix;
  for (int jdk = 0; numbers >> jdk;) {
    const Words usual = jdk >= 24 ? Words{"-XX:-UseCompactObjectHeaders"} : Words{};
    for (const char* collector : {"G1", "Parallel", "Serial", "Shenandoah", "Z"})
      matrix.push_back({jdk, collector, usual});
    matrix.push_back({jdk, "G1", usual + Words{"-XX:-UseCompressedOops"}});
    if (jdk >= 21 && jdk <= 23)
      matrix.push_back({jdk, "Z", {jdk == 23 ? "-XX:-ZGenerational" : "-XX:+ZGenerational"}});
    if (jdk >= 24) matrix.push_back({jdk, "G1", {"-XX:+UseCompactObjectHeaders"}});
  }
  return matrix;
}

}  // namespace

std::vector<JvmConfig> ChosenOr(std::vector<JvmConfig> usual, int first_jdk) {
  std::vector<JvmConfig> chosen = ChosenMatrix();
  if (chosen.empty()) return usual;
  std::erase_if(chosen, [&](const JvmConfig& config) {
    return config.jdk < first_jdk || (config.collector != "G1" && config.collector != "Z") ||
           config.Has("-XX:-UseCompressedOops") || config.Has("-XX:+UseCompactObjectHeaders");
  });
  return chosen;
}

std::optional<Path> JvmConfig::Home() const {
  const Path home = jdk == 0 ? Path(HEAPCENSUS_JDK_HOME) : JdksFolder() / std::to_string(jdk);
  return std::filesystem::exists(home / "bin/java") ? std::optional(home) : std::nullopt;
}

Words JvmConfig::Arguments() const {
  return Words{"-XX:+UnlockExperimentalVMOptions", "-XX:+Use" + collector + "GC"} + flags;
}

bool JvmConfig::Has(const std::string& flag) const {
  return std::count(flags.begin(), flags.end(), flag) > 0;
}

std::string JvmConfig::Name() const {
  std::string name = (jdk == 0 ? "default" : "jdk" + std::to_string(jdk)) + '_' + collector;
  for (const std::string& flag : flags) {
    name += flag.starts_with("-XX:-") ? "_no" : "_";
    for (const char c : flag.substr(flag.starts_with("-XX:") ? 4 : 1)) {
      if (std::isalnum(static_cast<unsigned char>(c)) != 0) name += c;
    }
  }
  return name;
}

std::vector<JvmConfig> WholeMatrix() {
  const std::string wide_oops = "-XX:-UseCompressedOops";
  const std::string wide_classes = "-XX:-UseCompressedClassPointers";
  const std::string compact = "-XX:+UseCompactObjectHeaders";
  std::vector<JvmConfig> matrix = ChosenMatrix();
  if (!matrix.empty()) return matrix;
  for (const int jdk : {0, 8, 11, 17, 21, 25}) {
    for (const char* collector : {"G1", "Parallel", "Serial"}) matrix.push_back({jdk, collector});
    if (jdk == 0) continue;
    if (jdk >= 11) matrix.push_back({jdk, "Z"});
    if (jdk >= 17) matrix.push_back({jdk, "Shenandoah"});
    matrix.push_back({jdk, "G1", {wide_oops}});
    matrix.push_back({jdk, "Parallel", {wide_classes}});
    matrix.push_back({jdk, "Serial", {"-XX:ObjectAlignmentInBytes=32"}});
  }
  for (const char* collector : {"G1", "Parallel", "Serial", "Shenandoah", "Z"}) {
    matrix.push_back({25, collector, {compact}});
  }
  matrix.push_back({25, "G1", {compact, wide_oops, "-XX:ObjectAlignmentInBytes=16"}});
  matrix.push_back({25, "Shenandoah", {"-XX:ShenandoahGCMode=generational"}});
  matrix.push_back({21, "Z", {"-XX:+ZGenerational"}});
  matrix.push_back({17, "Shenandoah", {wide_oops, wide_classes}});
  matrix.push_back({17, "G1", {"-XX:HeapBaseMinAddress=40g"}});  // References are relative to a base.
  matrix.push_back({8, "ConcMarkSweep"});
  return matrix;
}

std::vector<JvmConfig> Matrix() {
  if (std::getenv("HEAPCENSUS_WHOLE_MATRIX") != nullptr || !ChosenMatrix().empty()) return WholeMatrix();
  const std::string compact = "-XX:+UseCompactObjectHeaders";
  return {{0, "G1"},
          {8, "Parallel"},
          {8, "G1", {"-XX:-UseCompressedOops"}},
          {8, "ConcMarkSweep"},
          {11, "Serial", {"-XX:ObjectAlignmentInBytes=32"}},
          {11, "G1"},
          {11, "Z"},
          {17, "Shenandoah"},
          {17, "Z"},
          {17, "G1", {"-XX:HeapBaseMinAddress=40g"}},
          {21, "Parallel", {"-XX:-UseCompressedClassPointers"}},
          {21, "Z", {"-XX:+ZGenerational"}},
          {21, "G1"},
          {25, "G1", {compact}},
          {25, "Serial"},
          {25, "Z", {compact}},
          {25, "Shenandoah", {"-XX:ShenandoahGCMode=generational"}}};
}

std::vector<JvmConfig> EachJdk() {
  return ChosenOr(
      {{0, "G1"}, {8, "Parallel"}, {11, "G1"}, {17, "Shenandoah"}, {21, "Serial"}, {21, "Z"}, {25, "G1"}});
}

std::string Source(const std::string& name) { return Path(HEAPCENSUS_SOURCE_DIR) / name; }

std::string Built(const std::string& name) {
  const char* other = name == "libheapcensus.so" ? std::getenv("HEAPCENSUS_LIBRARY")
                      : name == "heapcensus"     ? std::getenv("HEAPCENSUS_CLI")
                                                 : nullptr;
  if (other != nullptr) return other;
  return Path(HEAPCENSUS_BUILD_DIR) / name;
}

}  // namespace heapcensus::test
