#pragma once

#include <chrono>
#include <string_view>

#include "report/result.h"

namespace onnxfix {

/// Tells on stderr how far a batch is: with a bar on a terminal, and elsewhere with a line now and then.
class Progress {
 public:
  /// Below 0 it is silent. Above 0 it gives each model a line.
  explicit Progress(int verbosity);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { erase_bar(); }

  void note(std::string_view text);
  /// Announces a model that is still to do.
  void expect(size_t bytes);
  void advance(const Result& result, size_t bytes);
  void refresh();

 private:
  using Clock = std::chrono::steady_clock;
  struct Amount {
    size_t models = 0;
    double effort = 0;

    void add(size_t bytes);
  };

  std::string status() const;
  void erase_bar();

  int verbosity_;
  bool is_terminal_;
  bool shows_bar_ = false;
  Amount total_;
  Amount done_;
  size_t failures_ = 0;
  Clock::time_point start_ = Clock::now();
  Clock::time_point shown_ = start_;
};

}  // namespace onnxfix
