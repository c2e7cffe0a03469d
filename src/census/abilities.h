#pragma once

#include <optional>

#include "engines/snapshot/snapshotter.h"

namespace heapcensus {

/// What can be done with one JVM, and the lasting tools for it. Any thread may use them.
struct Abilities {
  explicit Abilities(JavaVM& vm) : survey(hotspot::SurveyJvm(vm)), walker(vm, survey.walks_rebuild_objects) {
    if (survey.plan) snapshotter.emplace(survey, walker);
  }

  /// Whether a request for that engine gets snapshots.
  bool Snapshots(Engine asked) const {
    return survey.plan && (asked == Engine::kSnapshot || (asked == Engine::kAuto && survey.obstacle.empty()));
  }

  const hotspot::Survey survey;
  const snapshot::RootWalker walker;
  std::optional<snapshot::Snapshotter> snapshotter;
};

}  // namespace heapcensus
