#pragma once

#include <functional>
#include <map>
#include <unordered_set>
#include <vector>

#include "hotspot/frames.h"
#include "hotspot/heap_reader.h"
#include "hotspot/survey.h"

namespace heapcensus::hotspot {

/// The JIT compiler may replace a small object by its fields, and then describes it beside the code, so that
/// the JVM can rebuild it. This reads those descriptions, and builds the objects in free parts of the
/// helper's own copy of the heap. The analysis then meets them like any others, and the JVM does nothing.
class OptimisedAwayObjects {
 public:
  /// Reads what a slot of the frame refers to.
  using SlotReader = std::function<Address(FrameSlot)>;

  explicit OptimisedAwayObjects(const Survey& survey) : survey_(survey) {}

  /// Notes those of a frame. `holder` says whose roots they become. `are_constants_stale` is for code that
  /// the collector has yet to bring up to date.
  void Read(const Frame& frame, const HeapReader& heap, const SlotReader& read, const ReportedRoot& holder,
            bool are_constants_stale);

  /// Once the helper runs no more of the JVM's code, which could allocate. The objects take the place of the
  /// roots that are only their fields.
  void Build(const HeapReader& heap, MappedVector<ReportedRoot>& roots);

  /// The frames whose objects could not be read, or found no room.
  std::uint64_t frames_left_out() const { return frames_left_out_; }

 private:
  class Parser;

  /// One field or element. The second half of a long or a double is one too, and has the bits.
  struct Value {
    enum class Kind { kBits, kReference, kObject };
    Kind kind = Kind::kBits;
    std::uint64_t bits = 0;  ///< For kReference the address, and for kObject its number in the frame.
    Address slot = 0;
  };

  struct Object {
    Address klass = 0;
    std::vector<Value> values;
    Address address = 0;
  };

  struct InFrame {
    ReportedRoot holder;
    std::map<std::uint64_t, Object> objects;
    std::vector<std::uint64_t> held;  ///< By the frame itself.
  };

  /// Where each value goes, and as what. Nothing if the values do not fit the class.
  std::optional<std::vector<FieldInfo>> PlacesOf(const Object& object, const HeapReader& heap) const;
  bool Allocate(Object& object, const HeapReader& heap);

  const Survey& survey_;
  std::vector<InFrame> frames_;
  std::vector<Range> spare_;
  std::uint64_t frames_left_out_ = 0;
};

}  // namespace heapcensus::hotspot
