// A graph is millions of small objects. With mimalloc, a large one takes a third of the time.
// The sanitizers bring an allocator of their own.
#ifndef __SANITIZE_ADDRESS__
#include <mimalloc-new-delete.h>
#endif
