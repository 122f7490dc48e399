#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "base/descriptor.h"
#include "io/signals.h"

namespace onnxfix {

/// Calls `try_lock` until it succeeds. Once that has taken longer than `silence`, it says on stderr that another run
/// is writing `subject`. Throws LimitExceeded when the job's time is up.
void wait_for_lock(const std::function<bool()>& try_lock, const std::string& subject,
                   std::chrono::milliseconds silence = std::chrono::seconds(2));

/// Locks an open file, or returns false if another holds it. Where the file system has no locks, nobody does.
bool try_lock_file(const Descriptor& file);

/// A lock between processes: an empty file that exists while it is held. One that a killed process left is taken over.
class FileLock {
 public:
  /// `subject` is what the lock guards, for messages. It is not held yet.
  FileLock(std::string path, std::string subject) : path_(std::move(path)), subject_(std::move(subject)) {}
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

  /// False if another holds it. Throws FileError.
  bool try_lock();

 private:
  std::string path_;
  std::string subject_;
  Descriptor file_;
  std::optional<RemovedOnSignal> removal_;
};

}  // namespace onnxfix
