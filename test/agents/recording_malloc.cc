// Preloaded, this passes every call on to glibc, and adds up what each thread has allocated and not freed. It
// keeps no block's address, so it holds nothing.

#include <jni.h>
#include <malloc.h>

#include <cstddef>

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name): libc's
// names.
extern "C" {
void* __libc_malloc(std::size_t bytes);
void* __libc_calloc(std::size_t count, std::size_t bytes);
void* __libc_realloc(void* block, std::size_t bytes);
void __libc_free(void* block);
}

namespace {

__attribute__((tls_model("initial-exec"))) thread_local jlong held_bytes = 0;

void* Noted(void* block, int sign) {
  if (block != nullptr) held_bytes += sign * static_cast<jlong>(malloc_usable_size(block) + sizeof(void*));
  return block;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {
void* malloc(std::size_t bytes) noexcept { return Noted(__libc_malloc(bytes), 1); }
void* calloc(std::size_t count, std::size_t bytes) noexcept { return Noted(__libc_calloc(count, bytes), 1); }
void* realloc(void* block, std::size_t bytes) noexcept {
  return Noted(__libc_realloc(Noted(block, -1), bytes), 1);
}
void free(void* block) noexcept { __libc_free(Noted(block, -1)); }
jlong Java_Libraries_heldByThisThread(JNIEnv* /*jni*/, jclass /*type*/) { return held_bytes; }
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
