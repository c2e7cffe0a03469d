#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "analysis/classes/class_holders.h"
#include "analysis/classes/groups.h"
#include "analysis/classes/level_tally.h"
#include "analysis/leaks/suspect_limits.h"

namespace heapcensus {

/// Told of an object, of the object that dominates it or kNoNode, and of what it retains. Where it returns
/// true, those bytes are left out of the dominators' figures.
using OnRetained = std::function<bool(Node node, Node dominator, std::uint64_t bytes)>;

/// All the loops over a marked heap, for one thread. They are compiled for each kind of heap, and the code
/// that decides what to do with them is compiled once.
class Passes : public Searches {
 public:
  virtual LiveObjects& live() = 0;

  virtual std::vector<std::uint64_t> RetainedBy(Groups& groups) = 0;
  /// `subject` says for each class whether its instances are asked about. If it `weighs`, rows get their
  /// `held_bytes`.
  virtual ReferrersFound Referrers(const std::vector<bool>& subject, std::uint32_t depth, bool weighs) = 0;
  virtual std::vector<ClassReference> References() = 0;
  virtual std::uint64_t Reachable(ClassId id) = 0;
  virtual Routes RoutesToInstances(const std::vector<bool>& subject, std::uint32_t top) = 0;
  virtual SuspectsFound Suspects(Grouping grouping, const SuspectLimits& limits) = 0;
  /// For every live object, after all that it dominates. The dominator tree is kept for further calls.
  virtual void ForEachRetained(const OnRetained& visit) = 0;
};

/// A heap before it is marked.
class HeapSource {
 public:
  virtual ~HeapSource() = default;

  virtual Marks Mark(Supervisor& supervisor) const = 0;
  /// After Mark.
  virtual std::vector<ClassInfo> Classes() const = 0;
  /// `reader` is the thread's number, as in Supervisor::Hand.
  virtual std::unique_ptr<Passes> PassesFor(unsigned reader, const Marks& marks,
                                            const std::vector<ClassInfo>& classes,
                                            Supervisor& supervisor) const = 0;
  /// Whether it knows the values of primitive fields and arrays.
  virtual bool HasValues() const = 0;
};

}  // namespace heapcensus
