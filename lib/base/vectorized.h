#pragma once

// Clang can't clone templates.
#if defined(__x86_64__) && !defined(__clang__)
#define ONNXFIX_FOR_EACH_CPU [[gnu::target_clones("default", "arch=x86-64-v3", "arch=x86-64-v4"), gnu::flatten]]
#else
#define ONNXFIX_FOR_EACH_CPU
#endif

namespace onnxfix {

/// Runs `body`, and all that it calls, as compiled for the widest vectors that this CPU has.
template <class Body>
ONNXFIX_FOR_EACH_CPU void vectorized(Body body) {
  body();
}

}  // namespace onnxfix
