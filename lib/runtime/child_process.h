#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.h"

namespace onnxfix {

/// A program that runs without a shell, in a process group of its own. The destructor ends the whole group.
class ChildProcess {
 public:
  struct Setup {
    std::vector<std::string> words;
    /// The file that gets what it prints on stderr.
    std::string log;
    /// Its working folder. Empty for ours.
    std::string folder;
    /// Whether its stdin and stdout are for `send_line` and `receive_line`. Otherwise stdout goes to the log too.
    bool converses = false;
  };

  /// Throws FileError if the program can't be started.
  explicit ChildProcess(const Setup& setup);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  void send_line(const std::string& line);
  /// Nothing if the time is up, or if the process has ended.
  std::optional<std::string> receive_line(double seconds);

  /// Its exit code, or the negated number of the signal that ended it. Nothing if it still runs after that time.
  std::optional<int> wait(double seconds);

 private:
  pid_t id_ = 0;
  Descriptor channel_;
};

}  // namespace onnxfix
