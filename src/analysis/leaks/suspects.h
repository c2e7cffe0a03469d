#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "analysis/dominators/retainer_tree.h"
#include "analysis/leaks/classics.h"

namespace heapcensus {

/// An object, or a group of like objects, in which memory accumulates.
struct SuspectFacts {
  Type type;
  std::uint64_t count = 0;
  std::vector<Node> samples;                            ///< In proportion to what they retain.
  Tally retained;                                       ///< What would go if they all went.
  std::vector<std::pair<std::string, Tally>> contents;  ///< The largest classes among that.
  std::optional<std::size_t> within;                    ///< The place of a suspect that retains all this too.

  std::vector<Node> tracked;  ///< Among what it retains.
  Holders holders;
  std::optional<std::pair<Type, Holders>> indirect_holders;
  ContainerFacts container;
  std::uint64_t owners = 0;          ///< The objects on the sampled paths that have the first holder's field,
  std::uint64_t owners_in_heap = 0;  ///< and all the instances of their class.
  std::uint64_t loaders_inside = 0;
  std::uint64_t class_copies = 0;  ///< Of the class whose static field holds them.
  /// The application's own objects that retain most of it; none if the count is 0.
  std::uint64_t element_count = 0;
  std::string element_class;

  std::vector<Identifier> values;  ///< Of the nearest object on its path that has any, and then of its keys.
  Type identified;
  std::vector<Identifier> key_summary;

  std::optional<TaskQueue> task_queue;
  std::optional<std::pair<Type, Link>> key_cycle;
  std::optional<VirtualThreads> virtual_threads;
  std::optional<ThreadVariable> thread_variable;
  std::optional<Finalizers> finalizers;
};

struct SuspectSources {
  LiveHeap& live;
  HolderSearch& holders;
  std::function<NodeSet(const std::vector<RetainerTree::Id>&)> members_of;
};

/// The points at which over `share` of the heap accumulates, the weightiest first.
std::vector<SuspectFacts> FindSuspects(const RetainerTree& tree, double share, const SuspectSources& sources);

/// Fills in who holds `targets`, and in what. They are a sample of `members` objects.
void FindHolders(const std::vector<Node>& targets, std::uint64_t members, const SuspectSources& sources,
                 SuspectFacts& suspect);
/// Adds the contents that tell which object the suspect is, and labels its paths.
void AddValues(const LiveHeap& live, SuspectFacts& suspect);
/// Fills in what goes with a suspect.
void SetContents(LiveHeap& live, Retained retained, SuspectFacts& suspect);

/// Where a RetainerTree comes from. The suspects' sizes are exact with both.
enum class Grouping {
  kByDominators,  ///< Every group's size is exact, for tens of bytes an object.
  kByLandmarks,   ///< Several times as fast, in a few bits an object.
};

struct SuspectLimits {
  RetainerTree::Limits tree;
  SkeletonLimits skeleton;
  double share = 0.1;  ///< A suspect retains more than this part of the heap.
  bool only_tree = false;
};

struct SuspectsFound {
  std::vector<SuspectFacts> suspects;
  RetainerTree tree;
};

/// The object that retains over half of the heap, if a glance finds one. That takes a small part of the time
/// that all the suspects do, which matters where a report may be cut off.
///
/// A breadth-first search soon runs out of healthy objects, and is then inside the leak. So the paths of the
/// objects that it meets last give a candidate, and marking what lies outside that gives its exact size.
std::optional<SuspectFacts> FindLargestSuspect(LiveHeap& live);

}  // namespace heapcensus
