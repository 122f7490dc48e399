#include "zoo/worker.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>
#include <fstream>

namespace onnxfix {
namespace {

struct Order {
  size_t task;
  int64_t threads;
};

/// If the other side is gone, the next attempt to receive will tell.
void send_all(int socket, const void* data, size_t size) {
  for (std::string_view left(static_cast<const char*>(data), size); !left.empty();) {
    const ssize_t sent = ::send(socket, left.data(), left.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    left.remove_prefix(static_cast<size_t>(std::max<ssize_t>(sent, 0)));
  }
}

/// An exception ends the process here, and doesn't unwind into the copy of the parent's stack.
[[noreturn]] void serve(int socket, pid_t parent, const Worker::Work& work) noexcept {
  ::prctl(PR_SET_PDEATHSIG, SIGTERM);  // Unlike SIGKILL, it leaves time to remove staged files.
  Order order{};
  while (::getppid() == parent && ::recv(socket, &order, sizeof order, MSG_WAITALL) == sizeof order) {
    std::string reply = work(order.task, static_cast<int>(order.threads));
    const size_t size = reply.size();
    reply.insert(0, reinterpret_cast<const char*>(&size), sizeof size);
    send_all(socket, reply.data(), reply.size());
  }
  ::_exit(0);
}

}  // namespace

Worker::Worker(const Work& work) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) throw_system_error("start", "a worker");
  socket_ = Descriptor(ends[0]);
  const Descriptor theirs(ends[1]);
  const pid_t parent = ::getpid();
  process_ = ::fork();
  if (process_ < 0) throw_system_error("start", "a worker");
  if (process_ > 0) return;
  socket_ = Descriptor();
  serve(theirs.get(), parent, work);
}

void Worker::start(size_t task, int threads) {
  const Order order{task, threads};
  send_all(socket_.get(), &order, sizeof order);
}

std::optional<std::string> Worker::receive() {
  std::array<char, 1 << 16> buffer;
  const ssize_t count = ::recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  has_ended_ = count == 0 || (count < 0 && errno != EINTR && errno != EAGAIN);
  if (count > 0) received_.append(buffer.data(), static_cast<size_t>(count));
  size_t size = 0;
  if (received_.size() < sizeof size) return std::nullopt;
  std::memcpy(&size, received_.data(), sizeof size);
  if (received_.size() - sizeof size < size) return std::nullopt;
  return std::exchange(received_, {}).substr(sizeof size);
}

size_t Worker::memory() const {
  size_t mapped = 0;
  size_t resident = 0;
  size_t of_files = 0;
  std::ifstream(fmt::format("/proc/{}/statm", process_)) >> mapped >> resident >> of_files;
  return (resident - std::min(resident, of_files)) * static_cast<size_t>(::getpagesize());
}

std::string Worker::stop() {
  if (process_ <= 0) return {};
  int status = 0;
  ::kill(process_, SIGKILL);
  ::waitpid(std::exchange(process_, 0), &status, 0);
  if (!WIFSIGNALED(status)) return fmt::format("ended with exit code {}", WEXITSTATUS(status));
  if (WTERMSIG(status) == SIGKILL) return "was killed, perhaps by the system for lack of memory";
  return fmt::format("died of signal {} ({})", WTERMSIG(status), ::strsignal(WTERMSIG(status)));
}

}  // namespace onnxfix
