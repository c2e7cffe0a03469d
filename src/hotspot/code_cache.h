#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "hotspot/vm_structs.h"

namespace heapcensus::hotspot {

/// One entry of a compiled frame's oop map, which tells the collector where the frame has references.
struct OopMapEntry {
  enum class Kind { kWide, kNarrow, kSavedRegister };
  Kind kind;
  std::uint32_t place;  ///< A register's number or, from `first_stack_place` on, a 4-byte stack slot.
  std::uint32_t saved_register;  ///< For kSavedRegister: the caller's register that lies there.
};

/// Reads the JVM's generated code and its tables. A piece of code with its tables is a blob. Use it at a
/// safepoint, or in the helper.
class CodeCache {
 public:
  /// Throws a Failure if the JVM does not describe its code.
  explicit CodeCache(const VmStructs& vm);

  bool IsInterpreter(Address pc) const { return interpreter_.Contains(pc); }
  /// 0 if `pc` lies in none.
  Address BlobAt(Address pc) const;

  /// A compiled Java method, and no wrapper of a native one.
  bool IsJavaMethod(Address blob) const { return Name(blob) == "nmethod"; }
  bool IsNativeMethod(Address blob) const { return Name(blob) == "native nmethod"; }
  /// Where a foreign function calls Java.
  bool IsUpcall(Address blob) const { return Name(blob).starts_with("upcall_stub"); }
  /// Stands for a jmethodID: the address of a pointer to the method.
  Address MethodId(Address blob) const { return blob + method_; }
  std::int64_t FrameBytes(Address blob) const {
    return std::int64_t{Load<std::int32_t>(blob + frame_words_)} * 8;
  }
  /// Where a frame that is to be deoptimised keeps its own pc, relative to its stack pointer.
  Address OriginalPcOffset(Address blob) const { return Load<std::uint32_t>(blob + original_pc_); }

  /// False if there is no map for `pc`.
  bool ReadOopMap(Address blob, Address pc, std::vector<OopMapEntry>& entries) const;
  /// Where the value with that `place` lies, given a frame's stack pointer and saved registers.
  Address SlotOf(std::uint32_t place, Address sp, std::span<const Address> saved_registers) const {
    return place >= first_stack_place_ ? sp + Address{place - first_stack_place_} * 4
                                       : saved_registers[place];
  }
  /// The description of the objects that the compiler has replaced by their fields at that point. 0 if there
  /// are none, and for any `blob` but a Java method's.
  Address OptimisedAwayObjects(Address blob, Address pc) const;
  /// Where a method keeps the object with that number, from 1, that its code refers to.
  Address ConstantSlot(Address blob, std::uint32_t number) const {
    return blob + Load<std::uint32_t>(blob + constants_) + (number - 1) * kWord;
  }

  /// The methods that run at that point, the innermost of those inlined first: what stands for each one's
  /// jmethodID, and its bytecode, which is negative for a native method.
  std::vector<std::pair<Address, std::int64_t>> Scopes(Address blob, Address pc) const;
  std::uint32_t first_stack_place() const { return first_stack_place_; }

 private:
  struct Heap {
    Address low;  // These three are where the JVM keeps the addresses, since a heap grows.
    Address high;
    Address segment_map;
    unsigned segment_shift;
  };
  struct Map {
    Address data;
    std::uint32_t count;
  };

  std::string_view Name(Address blob) const { return Load<const char*>(blob + name_); }
  std::int64_t OffsetInCode(Address blob, Address pc) const;
  std::optional<Map> FindMap(Address blob, Address pc) const;
  /// The record of that point in the code, or 0.
  Address FindPoint(Address blob, Address pc) const;

  int jdk_;
  std::vector<Heap> heaps_;
  Range interpreter_;
  std::uint32_t first_stack_place_;
  Address block_header_bytes_;

  // Within a blob.
  Address size_;
  Address name_;
  Address frame_words_;
  Address maps_;
  Address method_;
  Address original_pc_;
  Address constants_;
  std::optional<Address> code_begin_;
  Address code_offset_;
  std::optional<Address> tables_;
  Address points_begin_;
  Address points_end_;

  // Within the record of a point in the code.
  Address point_bytes_;
  Address point_objects_;
  Address point_scope_;
  /// A table lies at the pointer in a blob, or else at the blob, plus the offsets that the blob has.
  struct TablePlace {
    std::optional<Address> pointer;
    std::optional<Address> offset;
    std::optional<Address> short_offset = {};

    Address In(Address blob) const;
  };
  TablePlace scopes_;
  TablePlace methods_;

  // JDK 8 has an array of pointers to maps. Later JDKs have a count, pairs of offsets, and then the maps.
  std::array<Address, 5> old_maps_{};
  Address map_set_bytes_;
  Address map_header_bytes_;
  unsigned type_bits_;
  std::array<std::uint32_t, 4> types_;  // Wide, narrow, saved register, derived.
};

/// The JVM's records of the parts of its code cache.
std::vector<Address> CodeHeaps(const VmStructs& vm);

}  // namespace heapcensus::hotspot
