#include "hotspot/sampler_seeds.h"

#include <random>

#include "base/clock.h"
#include "hotspot/java_threads.h"
#include "hotspot/library_image.h"

namespace heapcensus::hotspot {
namespace {

constexpr Address kNumberMask = (Address{1} << 48) - 1;

}  // namespace

SamplerSeeds::SamplerSeeds(JavaVM& vm)
    : data_(LibraryImage(vm).data()),
      sampler_in_thread_(VmStructs(vm).Get({"Thread::_allocated_bytes"}) + kWord) {}

// The generator is that of java.util.Random, and has made one step.
Address SamplerSeeds::FindNumber(Address sampler) const {
  const Address expected = (static_cast<std::uint32_t>(sampler) * Address{0x5'deec'e66d} + 11) & kNumberMask;
  for (Address at = AlignUp(data_.begin, kWord); at + kWord <= data_.end; at += kWord) {
    if (Load(at) == expected) return at;
  }
  return 0;
}

void SamplerSeeds::Reseed(JNIEnv& jni, jobject thread, double interval_bytes) {
  // Another thread's sample or start may come in between, so one search need not find it.
  constexpr int kMostSearches = 200;
  const Address record = RecordOfThread(jni, thread);
  if (record == 0) return;
  const Address sampler = record + sampler_in_thread_;
  if (number_ == 0 && searches_ < kMostSearches) {
    ++searches_;
    if (const Address found = FindNumber(sampler); found != 0) number_ = found;
  }
  if (number_ == 0) return;
  std::mt19937_64 random(static_cast<std::uint64_t>(Clock::now().time_since_epoch().count()));
  Store(sampler, static_cast<Address>(std::exponential_distribution(1 / interval_bytes)(random)) + 1);
  Store(number_, random() & kNumberMask);
}

}  // namespace heapcensus::hotspot
