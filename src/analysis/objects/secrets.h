#pragma once

#include <optional>
#include <string>
#include <unordered_set>

#include "analysis/live_heap.h"

namespace heapcensus {

/// The credentials in a heap. Every output that shows contents asks here, unless `secrets` was given.
///
/// One pass finds the texts that lie under a field or a key that is named like a secret. They are remembered
/// by their contents, so a copy elsewhere is masked too, and so is the same text on another path.
class Secrets {
 public:
  explicit Secrets(const LiveHeap& live);
  /// From the `held` of an earlier one for the same heap.
  Secrets(const LiveHeap& live, NodeSet held);

  /// Whether all that the field holds is secret, in an object of that class.
  static bool IsField(const ClassLayout& owner, std::string_view field);

  /// What may be shown of `text`, which is the start of that String.
  std::string Mask(Node string, std::string_view text) const;
  /// Whether the object lies under a secret field or key.
  bool Holds(Node node) const { return seen_.Contains(node); }
  const NodeSet& held() const { return seen_; }
  /// Whether an array of primitives has the contents of a secret.
  bool IsCopy(Node array) const;
  /// The arrays that a dump must not give away.
  NodeSet Arrays() const;

 private:
  /// Which references of a class's instances to look at.
  struct Plan {
    std::vector<const FieldSpec*> secret;
    const FieldSpec* key = nullptr;
    const FieldSpec* value = nullptr;
  };

  Plan PlanFor(ClassId id) const;
  void Examine(Node node, const Plan& plan);
  void ExaminePairs(Node array);
  bool IsSecretKey(Node key) const;
  void AddAllBelow(Node start);
  std::optional<std::size_t> HashOf(Node array) const;

  const LiveHeap& live_;
  NodeSet seen_;
  std::unordered_set<std::size_t> hashes_;
};

}  // namespace heapcensus
