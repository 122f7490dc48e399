// A graph is millions of small objects. With mimalloc, a large one takes a third of the time.
// The sanitizers bring an allocator of their own.
#ifndef __SANITIZE_ADDRESS__
#include <mimalloc-new-delete.h>

#include <new>

// Being C, it would abort where `new` should throw.
[[maybe_unused]] static const auto default_handler = std::set_new_handler([] { throw std::bad_alloc(); });
#endif
