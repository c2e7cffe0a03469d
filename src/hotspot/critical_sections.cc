#include "hotspot/critical_sections.h"

#include <algorithm>
#include <cstdint>
#include <thread>

namespace heapcensus::hotspot {
namespace {

// The JVM's record of a thread holds its JNIEnv, and not far behind that the depth of its critical sections.
constexpr Address kThreadBytes = 4096;
constexpr std::size_t kPlacesSearched = 256;

constexpr Millis kBetweenLooks{0.2};

/// Opens two sections on this thread, and keeps the places that count them.
void KeepThoseThatCount(std::vector<Address>& places, JNIEnv& jni, jarray array, const CheckedReader& reader,
                        std::uint32_t depth) {
  std::erase_if(places, [&](Address at) {
    const std::optional<Address> word = reader.TryLoad(at);
    return !word || static_cast<std::uint32_t>(*word) != depth;
  });
  if (depth == 2) return;
  void* elements = jni.GetPrimitiveArrayCritical(array, nullptr);
  if (elements == nullptr) return places.clear();
  KeepThoseThatCount(places, jni, array, reader, depth + 1);
  jni.ReleasePrimitiveArrayCritical(array, elements, JNI_ABORT);
}

}  // namespace

CriticalSections::CriticalSections(Jvm jvm, jvmtiEnv& env, jarray array) : jvm_(jvm), env_(env) {
  const auto own_env = reinterpret_cast<Address>(&jvm.jni);
  std::vector<Address> places(kPlacesSearched);
  for (std::size_t i = 0; i < places.size(); ++i) places[i] = own_env + i * sizeof(std::uint32_t);
  KeepThoseThatCount(places, jvm.jni, array, reader_, 0);
  CheckJni(jvm.jni, "GetPrimitiveArrayCritical");
  if (places.empty()) return;
  Address own_thread = 0;
  for (const Address thread : Threads()) {
    if (thread < own_env) own_thread = std::max(own_thread, thread);
  }
  if (own_env - own_thread > kThreadBytes) Mismatch("its record of a thread does not hold the JNIEnv");
  depth_in_thread_ = places.front() - own_thread;
}

bool CriticalSections::StayClosed(Millis time) const {
  if (!depth_in_thread_) return true;
  const std::vector<Address> threads = Threads();
  const auto is_in_section = [&](Address thread) {
    return static_cast<std::uint32_t>(reader_.TryLoad(thread + *depth_in_thread_).value_or(0)) != 0;
  };
  for (const Clock::time_point start = Clock::now();; std::this_thread::sleep_for(kBetweenLooks)) {
    const bool is_last_look = Since(start) >= time;
    if (std::ranges::any_of(threads, is_in_section)) return false;
    if (is_last_look) return true;
  }
}

std::vector<Address> CriticalSections::Threads() const {
  JNIEnv& jni = jvm_.jni;
  LocalFrame frame(jni);
  VmBuffer<jthread> all(env_);
  Check(env_.GetAllThreads(all.OutCount(), all.Out()), "GetAllThreads");
  frame.Admit(all.items().size());
  jfieldID record = jni.GetFieldID(jni.GetObjectClass(all.items().front()), "eetop", "J");
  CheckJni(jni, "finding Thread.eetop");
  std::vector<Address> threads;
  for (jthread thread : all.items())
    threads.push_back(static_cast<Address>(jni.GetLongField(thread, record)));
  return threads;
}

}  // namespace heapcensus::hotspot
