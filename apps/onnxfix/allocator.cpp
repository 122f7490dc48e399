// A graph is millions of small objects. With mimalloc, a large one takes a third of the time.
// The sanitizers bring an allocator of their own.
//
// mimalloc's own operator new is written in C, and aborts where it should throw. The standard library's operators for
// arrays and for `nothrow` call these.
#ifndef __SANITIZE_ADDRESS__
#include <mimalloc.h>

#include <new>

namespace {

void* allocated(void* memory) { return memory ? memory : throw std::bad_alloc(); }

}  // namespace

void* operator new(std::size_t size) { return allocated(mi_malloc(size)); }
void* operator new(std::size_t size, std::align_val_t alignment) {
  return allocated(mi_malloc_aligned(size, static_cast<std::size_t>(alignment)));
}

void operator delete(void* memory) noexcept { mi_free(memory); }
void operator delete(void* memory, std::size_t) noexcept { mi_free(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { mi_free(memory); }
void operator delete(void* memory, std::size_t, std::align_val_t) noexcept { mi_free(memory); }
#endif
