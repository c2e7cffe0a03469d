#include "hotspot/critical_sections.h"

#include <algorithm>
#include <cstdint>
#include <thread>

#include "hotspot/java_threads.h"

namespace heapcensus::hotspot {
namespace {

// The JVM's record of a thread holds its JNIEnv, and not far behind that the depth of its critical sections.
constexpr Address kThreadBytes = 4096;
constexpr std::size_t kPlacesSearched = 256;

constexpr Millis kBetweenLooks{0.2};

/// Opens two sections on this thread, and keeps the places that count them. False if one did not open.
bool KeepThoseThatCount(std::vector<Address>& places, JNIEnv& jni, jarray array, const CheckedReader& reader,
                        std::uint32_t depth) {
  std::erase_if(places, [&](Address at) {
    const std::optional<Address> word = reader.TryLoad(at);
    return !word || static_cast<std::uint32_t>(*word) != depth;
  });
  if (depth == 2) return true;
  void* elements = jni.GetPrimitiveArrayCritical(array, nullptr);
  const bool is_open = elements != nullptr && KeepThoseThatCount(places, jni, array, reader, depth + 1);
  if (elements != nullptr) jni.ReleasePrimitiveArrayCritical(array, elements, JNI_ABORT);
  return is_open;
}

}  // namespace

CriticalSections::CriticalSections(JNIEnv& jni, std::span<const jobject> threads, jarray array) : jni_(jni) {
  const auto own_env = reinterpret_cast<Address>(&jni);
  std::vector<Address> places(kPlacesSearched);
  for (std::size_t i = 0; i < places.size(); ++i) places[i] = own_env + i * sizeof(std::uint32_t);
  if (!KeepThoseThatCount(places, jni, array, reader_, 0)) {
    jni.ExceptionClear();
    Mismatch("it opens no critical section");
  }
  if (places.empty()) return;
  Address own_thread = 0;
  for (const Address thread : RecordsOf(threads)) {
    if (thread < own_env) own_thread = std::max(own_thread, thread);
  }
  if (own_env - own_thread > kThreadBytes) Mismatch("its record of a thread does not hold the JNIEnv");
  depth_in_thread_ = places.front() - own_thread;
}

bool CriticalSections::StayClosed(std::span<const jobject> threads, Millis time) const {
  if (!depth_in_thread_) return true;
  const std::vector<Address> records = RecordsOf(threads);
  const auto is_in_section = [&](Address thread) {
    return static_cast<std::uint32_t>(reader_.TryLoad(thread + *depth_in_thread_).value_or(0)) != 0;
  };
  for (const Clock::time_point start = Clock::now();; std::this_thread::sleep_for(kBetweenLooks)) {
    const bool is_last_look = Since(start) >= time;
    if (std::ranges::any_of(records, is_in_section)) return false;
    if (is_last_look) return true;
  }
}

std::vector<Address> CriticalSections::RecordsOf(std::span<const jobject> threads) const {
  std::vector<Address> records;
  for (jobject thread : threads) records.push_back(RecordOfThread(jni_, thread));
  return records;
}

}  // namespace heapcensus::hotspot
