#pragma once

// What happens to temporary files when the process ends without unwinding its stack.

#include <atomic>
#include <string>

namespace onnxfix {

/// While this lives, an interrupt or a fatal error removes the path.
struct RemovedOnSignal {
  explicit RemovedOnSignal(std::string path);
  RemovedOnSignal(const RemovedOnSignal&) = delete;
  RemovedOnSignal& operator=(const RemovedOnSignal&) = delete;
  ~RemovedOnSignal();

  const std::string path;
  /// Above 0 the path is a folder, whose files are named 0, 1, 2 and so on.
  std::atomic<size_t> file_count = 0;
};

/// For a program's `main`. An input that shrinks while it is mapped, which raises SIGBUS, and an exception that
/// nothing can catch both become an error message and exit 2.
void install_signal_handlers();

}  // namespace onnxfix
