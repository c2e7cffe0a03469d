#pragma once

#include "graph/object_model.h"
#include "hotspot/memory.h"
#include "hotspot/references.h"
#include "hotspot/vm_structs.h"

namespace heapcensus::hotspot {

/// How references and object headers are encoded.
struct ObjectLayout {
  Range heap;
  unsigned alignment_shift = 3;
  bool compact_headers = false;
  References references;
  ObjectModel model;

  // An object's class key is `word at class_word >> class_word_shift & class_mask`.
  Address class_word = 0;
  unsigned class_word_shift = 0;
  std::uint64_t class_mask = ~std::uint64_t{0};
  Address klass_base = 0;
  unsigned klass_shift = 0;

  Address array_length = 0;

  // Within a Class object, which HotSpot calls a mirror.
  Address mirror_klass = 0;
  Address mirror_words = 0;
  Address mirror_static_references = 0;
};

/// Offsets within HotSpot's class metadata.
struct MetadataLayout {
  int jdk = 0;
  Address layout_helper = 0;
  Address name = 0;
  Address super = 0;
  Address interfaces = 0;
  Address access_flags = 0;
  Address topmost_super = 0;
  Address mirror = 0;
  Address loader_data = 0;
  Address next_in_loader = 0;
  Address vtable_words = 0;
  Address itable_words = 0;
  Address oop_map_words = 0;
  Address init_state = 0;
  Address constants = 0;
  Address fields = 0;
  bool fields_are_a_stream = false;  ///< From JDK 21.
  std::uint32_t injected_flag = 0;   ///< In that stream.
  std::uint32_t flags_with_an_operand = 0;
  Address instance_klass_bytes = 0;
  Address constant_pool_bytes = 0;

  Address symbol_length = 0;
  Address symbol_body = 0;
  Address vm_symbols = 0;  ///< The address of the table that names injected fields.

  // From a Method to its name and class.
  Address methods = 0;
  Address method_code = 0;
  Address method_body = 0;
  Address method_constants = 0;
  Address method_name = 0;
  Address method_signature = 0;
  Address constants_holder = 0;
  Address body_flags = 0;
  Address body_bytes = 0;
  Address code_bytes = 0;
  Address source_file = 0;  ///< In the class up to JDK 11, and in its constant pool later.
  bool source_file_in_pool = false;
  // From JDK 26 a jmethodID is a number, and no longer a pointer to a Method pointer. Before that, these are
  // 0.
  Address method_ids = 0;
  Address method_number = 0;

  Address first_loader_data = 0;  ///< The address of the list's head.

  // Within a ClassLoaderData.
  Address loader = 0;
  Address next_loader_data = 0;
  Address klasses = 0;
  Address handles = 0;
  /// JDK 8 stores mirrors and loaders directly, not through handles, and keeps a loader's dependencies apart.
  bool direct_oops = false;
};

struct Layout {
  ObjectLayout objects;
  MetadataLayout metadata;
};

/// Reads only exported offsets and static variables, so it is safe in the JVM's own process.
/// Throws a Failure if something is missing.
Layout ReadLayout(const VmStructs& vm);
/// For the helper: adds what only the moment of the fork decides.
void UseColours(const ZHeap& heap, ObjectLayout& layout);

}  // namespace heapcensus::hotspot
