#pragma once

// Holds a runtime's answers to our executor's, and remembers them.

#include <chrono>

#include "runtime/runtime.h"
#include "runtime/sample.h"

namespace onnxfix {

struct Fault {
  enum class Kind : bool { rejects, differs };

  Kind kind;
  /// What the runtime does, to follow its name: "fails: Unsupported op Trilu", "is off by 31% in 'y'".
  std::string words;
};

/// "OpenCV 4.14.0 gives the same outputs (batch=1)", for a sample in which no fault was found.
std::string describe_success(const Runtime& runtime, const Sample& sample);

class Examiner {
 public:
  explicit Examiner(Runtime& runtime) : runtime(runtime) {}

  Runtime& runtime;

  /// A whole model gets all the time that the user allows.
  std::optional<Fault> fault_in_whole(const Sample& sample) { return fault_in(sample, runtime.options.seconds); }
  /// A piece gets less, once the runtime has shown how fast it is, since a search may meet many hangs.
  std::optional<Fault> fault_in_piece(const Sample& sample);

 private:
  std::optional<Fault> fault_in(const Sample& sample, double seconds);
  void show_progress();

  using Clock = std::chrono::steady_clock;

  std::map<size_t, std::optional<Fault>> known_;
  std::optional<double> slowest_success_;
  Clock::time_point last_shown_ = Clock::now();
};

}  // namespace onnxfix
