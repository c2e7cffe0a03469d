// What the heap shows about the JDK's own structures in which memory is known to pile up. Each finder gives
// nothing where its structure is not involved.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "analysis/leaks/holders.h"

namespace heapcensus {

/// A collection, or other object, that a holder refers to.
struct ContainerFacts {
  Type type;
  std::vector<Node> nodes;               ///< Those on the sampled paths.
  std::optional<std::uint64_t> count;    ///< How many there are in all.
  std::optional<std::uint64_t> entries;  ///< In all of them.
  std::string value_class;
  bool all_of_that_class = false;
  bool has_keys = false;
  std::optional<std::pair<Type, Link>>
      through;  ///< The JDK's field that leads from the holder's object to it.
};

struct TaskQueue {
  Type executor;
  std::string task_class;
  std::uint64_t tasks = 0;
  std::optional<std::uint64_t> cancelled;
};

struct Finalizers {
  std::uint64_t count = 0;
  std::string object_class;
  std::uint64_t in_use = 0;   ///< Their objects are held strongly.
  std::uint64_t waiting = 0;  ///< For the Finalizer thread.
};

struct VirtualThreads {
  std::optional<std::uint64_t> count;
  std::string method;  ///< The innermost outside the JDK, in most of those examined.
  bool all_examined_agree = false;
  bool are_parked = true;  ///< None of those is running.
};

struct ThreadVariable {
  std::optional<Holder> owner;  ///< Of the ThreadLocal object; nothing if that is garbage.
};

/// `members` is the number of objects of which the holder's targets are a sample.
ContainerFacts ContainerOf(const LiveHeap& live, const Holder& holder, std::uint64_t members);

std::optional<TaskQueue> FindTaskQueue(const LiveHeap& live, const Holder& holder,
                                       const ContainerFacts& container);
/// The field through which the values of a weak map reach their own keys.
std::optional<std::pair<Type, Link>> FindKeyCycle(LiveHeap& live, const Holder& holder);
std::optional<VirtualThreads> FindVirtualThreads(const LiveHeap& live, const Holder& holder,
                                                 const ContainerFacts& container, std::uint64_t members);
std::optional<ThreadVariable> FindThreadVariable(const LiveHeap& live, const Holder& holder,
                                                 HolderSearch& search);
Finalizers CountFinalizers(const LiveHeap& live);

}  // namespace heapcensus
