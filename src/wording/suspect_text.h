#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analysis/leaks/native_memory.h"
#include "heapcensus/holders.h"

namespace heapcensus {

/// The suspect as a report has it, with its summary in plain sentences.
Suspect SuspectOf(const SuspectFacts& facts, std::uint64_t heap_bytes);
/// For facts that have a suspect.
Suspect SuspectOf(const NativeFacts& facts);
/// For the objects of an owner of the kind `java`.
Suspect SuspectOf(const SuspectFacts& facts, const NativeOwner& owner);

NativeRow RowOf(const NativeFacts& facts);

/// Puts each suspect outside the heap before the first that retains less.
std::vector<Suspect> Ranked(std::vector<Suspect> in_heap, const std::vector<Suspect>& outside);

/// `static Shop.ORDERS`, `Tenant.pending`, `a local variable of Shop.main in thread "main"`
std::string NameOf(const Holder& holder);

}  // namespace heapcensus
