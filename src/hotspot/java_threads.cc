#include "hotspot/java_threads.h"

#include <algorithm>
#include <atomic>
#include <cstdint>

namespace heapcensus::hotspot {

Address RecordOfThread(JNIEnv& jni, jobject thread) {
  // Not a static that is initialised under a lock, since the JVM may suspend a thread in any call.
  static std::atomic<jfieldID> field = nullptr;
  if (field == nullptr) {
    jclass type = jni.GetObjectClass(thread);
    field = jni.GetFieldID(type, "eetop", "J");
    jni.ExceptionClear();
    jni.DeleteLocalRef(type);
  }
  if (field == nullptr) Mismatch("its Thread objects do not lead to its records of threads");
  return static_cast<Address>(jni.GetLongField(thread, field));
}

JavaThreads::JavaThreads(const VmStructs& vm)
    : linked_(vm.Find({"JavaThread::_next"}).has_value()),
      first_(vm.Get({linked_ ? "Threads::_thread_list" : "ThreadsSMRSupport::_java_thread_list"})),
      next_or_array_(vm.Get({linked_ ? "JavaThread::_next" : "ThreadsList::_threads"})),
      length_(linked_ ? 0 : vm.Get({"ThreadsList::_length"})),
      object_(vm.Get({"JavaThread::_threadObj"})),
      mounted_(vm.Get({"JavaThread::_vthread", "JavaThread::_threadObj"})),
      through_handles_(vm.Jdk() >= 16) {
  // An older JDK fills its buffers with an array before any walk.
  if (vm.Jdk() < 18) return;
  const Address buffer = vm.Get({"Thread::_tlab"});
  buffer_top_ = buffer + vm.Get({"ThreadLocalAllocBuffer::_top"});
  // Allocation sampling lowers `_end`. The word after it has the true end, before the reserve.
  buffer_end_ = buffer + vm.Get({"ThreadLocalAllocBuffer::_end"}) + kWord;
  const Address alignment = vm.Flag<std::uint32_t>("ObjectAlignmentInBytes").value_or(kWord);
  const auto exported = vm.Find({"CollectedHeap::_lab_alignment_reserve"});
  const Address smallest_object = AlignUp(2 * kWord, alignment);
  const Address for_a_filler = exported                      ? Load(*exported) * kWord
                               : smallest_object > alignment ? smallest_object
                                                             : 0;
  const auto prefetch =
      vm.Find({"ThreadLocalAllocBuffer::_reserve_for_allocation_prefetch"});  // Up to JDK 26.
  const Address for_prefetch = prefetch ? Load<std::uint32_t>(*prefetch) * kWord : 0;
  buffer_reserve_bytes_ = std::max(for_a_filler, for_prefetch);
}

Address JavaThreads::Oop(Address slot, const References& references) const {
  if (!through_handles_) return references.Wide(slot);
  return Load(slot) == 0 ? 0 : references.Wide(Load(slot));
}

std::vector<Address> JavaThreads::All() const {
  std::vector<Address> threads;
  if (linked_) {
    for (Address at = Load(first_); at != 0; at = Load(at + next_or_array_)) threads.push_back(at);
    return threads;
  }
  const Address list = Load(first_);
  for (Address i = 0; i < Load<std::uint32_t>(list + length_); ++i) {
    threads.push_back(Load(Load(list + next_or_array_) + i * kWord));
  }
  return threads;
}

std::vector<Range> JavaThreads::UnusedBuffers() const {
  std::vector<Range> unused;
  if (buffer_top_ == 0) return unused;
  for (const Address thread : All()) {
    const Address top = Load(thread + buffer_top_);
    if (top != 0) unused.push_back({top, Load(thread + buffer_end_) + buffer_reserve_bytes_});
  }
  std::sort(unused.begin(), unused.end(), [](const Range& a, const Range& b) { return a.begin < b.begin; });
  return unused;
}

}  // namespace heapcensus::hotspot
