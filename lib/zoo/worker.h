#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>

#include "base/descriptor.h"

namespace onnxfix {

/// A forked copy of this process that does numbered tasks, one after another. It ends with its parent.
class Worker {
 public:
  /// Runs in the worker. What it returns is the reply.
  using Work = std::function<std::string(size_t task, int threads)>;

  explicit Worker(const Work& work);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() { stop(); }

  void start(size_t task, int threads);

  /// Readable when `receive` has something to do.
  int descriptor() const { return socket_.get(); }
  /// Takes what has arrived, and returns the reply once it is whole.
  std::optional<std::string> receive();
  /// Whether `receive` has found the process gone.
  bool has_ended() const { return has_ended_; }

  /// Resident bytes, without mapped files.
  size_t memory() const;

  /// Kills the process, if it still runs, and says how it ended.
  std::string stop();

 private:
  pid_t process_ = 0;
  Descriptor socket_;
  std::string received_;
  bool has_ended_ = false;
};

}  // namespace onnxfix
