#pragma once

// Under ASan, Abseil would lay its tables out otherwise than its library was built for.
#define NDEBUG_SANITIZER
#include <absl/container/flat_hash_map.h>

namespace onnxfix {

/// For tables with an entry for each node or name: it misses the cache half as often as std::unordered_map.
/// Its order differs from run to run, and an insertion moves its entries.
template <class Key, class T>
using FlatMap = absl::flat_hash_map<Key, T>;

}  // namespace onnxfix
