#include "io/file_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "base/budget.h"
#include "base/message.h"

namespace onnxfix {
namespace {

using namespace std::chrono_literals;

/// Holds signals back while it lives.
class SignalBlock {
 public:
  SignalBlock() {
    sigset_t all;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  SignalBlock(const SignalBlock&) = delete;
  SignalBlock& operator=(const SignalBlock&) = delete;
  ~SignalBlock() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

/// NFS locks only a file that is open for writing. Another user's lock can often just be read, which does elsewhere.
Descriptor open_lock_file(const std::string& path) {
  constexpr int flags = O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
  const int writable = ::open(path.c_str(), O_RDWR | flags, 0666);
  return Descriptor(writable < 0 && errno == EACCES ? ::open(path.c_str(), O_RDONLY | flags, 0666) : writable);
}

bool is_at(const Descriptor& file, const std::string& path) {
  struct stat opened{};
  struct stat named{};
  return ::fstat(file.get(), &opened) == 0 && ::lstat(path.c_str(), &named) == 0 && opened.st_ino == named.st_ino;
}

}  // namespace

// A blocking flock can't be given a time limit, so this asks again and again.
void wait_for_lock(const std::function<bool()>& try_lock, const std::string& subject,
                   std::chrono::milliseconds silence) {
  const auto speak_at = std::chrono::steady_clock::now() + silence;
  bool has_spoken = false;
  for (auto pause = 1ms; !try_lock(); pause = std::min(2 * pause, 20ms)) {
    if (!has_spoken && std::chrono::steady_clock::now() >= speak_at) {
      print_message(fmt::format("note: waiting for another run, which is writing {}", subject));
      has_spoken = true;
    }
    try {
      check_deadline();
    } catch (const LimitExceeded& error) {
      throw LimitExceeded("another run is still writing {}, and {}", subject, error.what());
    }
    std::this_thread::sleep_for(pause);
  }
}

bool try_lock_file(const Descriptor& file) {
  return ::flock(file.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

bool FileLock::try_lock() {
  // An interrupt must remove the file, even one that comes the moment that it exists.
  const SignalBlock block;
  Descriptor file = open_lock_file(path_);
  if (!file) throw_system_error("write", subject_);
  // The last holder may have removed the file since it was opened here, and then it locks nothing.
  if (!try_lock_file(file) || !is_at(file, path_)) return false;
  file_ = std::move(file);
  removal_.emplace(path_);
  return true;
}

FileLock::~FileLock() {
  const SignalBlock block;
  removal_.reset();
  if (file_) ::unlink(path_.c_str());
}

}  // namespace onnxfix
