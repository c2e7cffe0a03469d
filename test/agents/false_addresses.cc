// Walks the heap by address, and gives the walk false addresses part of the way in. The option is "none" for
// an address that cannot be read, or "moved" for one that changes. Prints what the walk found.

#include <fmt/format.h>

#include <cstdio>
#include <string_view>

#include "base/failure.h"
#include "engines/walk/graph_census.h"
#include "hotspot/callback_address.h"

namespace heapcensus {
namespace {

constexpr int kTrueAnswers = 20'000;
int answers = 0;
bool moves = false;

std::uintptr_t FalseAddress(const jlong* tag, jlong size) {
  const std::uintptr_t address = hotspot::AddressOfObject(tag, size);
  if (++answers <= kTrueAnswers) return address;
  return moves ? address + 8 : 0;
}

void PrintCensus(JavaVM& vm) {
  const Task task{*ParseRequest("top=0,maxpause=none")};
  const Cancellation never;
  Budget budget(task.request, Container(), never);
  const AddressSource source{FalseAddress, hotspot::AddressOfReferrer};
  const Attempt attempt = GraphCensus(AttachedJvm(vm), task, {}, &source, budget, Millis::zero(), {});
  ThrowIfFailed(attempt.status);
  if (answers > kTrueAnswers) fmt::print("misled\n");
  for (const ClassRow& row : attempt.findings.value().census.classes)
    fmt::print("{} {} {}\n", row.name, row.count, row.retained_bytes.value());
}

}  // namespace
}  // namespace heapcensus

// NOLINTNEXTLINE(readability-non-const-parameter): JVMTI sets the signature.
extern "C" JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM* vm, char* options, void* /*reserved*/) {
  heapcensus::moves = std::string_view(options) == "moved";
  const bool printed = heapcensus::Guarded([&] { heapcensus::PrintCensus(*vm); }).ok();
  return std::fflush(stdout) == 0 && printed ? JNI_OK : JNI_ERR;
}
