#include "runtime/child_process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <chrono>
#include <csignal>
#include <thread>

#include "base/budget.h"

namespace onnxfix {
namespace {

using Clock = std::chrono::steady_clock;

Clock::time_point after(double seconds) {
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

std::array<Descriptor, 2> connected_pair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) throw_system_error("make", "a socket");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

/// In the new process. Other threads may have held locks at the fork, so this allocates nothing.
[[noreturn]] void become(char* const* arguments, const char* folder, std::array<int, 3> streams, int failures) {
  ::setpgid(0, 0);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (int stream = 0; stream < 3; ++stream) ::dup2(streams.at(stream), stream);
  if (*folder == '\0' || ::chdir(folder) == 0) ::execvp(arguments[0], arguments);
  const int error = errno;
  ::send(failures, &error, sizeof error, MSG_NOSIGNAL);
  ::_exit(127);
}

}  // namespace

ChildProcess::ChildProcess(const Setup& setup) {
  std::vector<std::string> words = setup.words;
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  const Descriptor log(::open(setup.log.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!log) throw_system_error("write", setup.log);
  const Descriptor nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  auto [ours, theirs] = connected_pair();
  auto [failures, their_failures] = connected_pair();
  const std::array streams = setup.converses ? std::array{theirs.get(), theirs.get(), log.get()}
                                             : std::array{nothing.get(), log.get(), log.get()};
  id_ = ::fork();
  if (id_ < 0) throw_system_error("start", words.front());
  if (id_ == 0) become(arguments.data(), setup.folder.c_str(), streams, their_failures.get());

  // That socket closes without a word when the program has started.
  their_failures = Descriptor();
  if (int error = 0; ::recv(failures.get(), &error, sizeof error, 0) > 0) {
    ::waitpid(id_, nullptr, 0);
    errno = error;
    throw_system_error("start", words.front());
  }
  channel_ = std::move(ours);
}

ChildProcess::~ChildProcess() {
  ::kill(-id_, SIGKILL);
  ::waitpid(id_, nullptr, 0);
}

void ChildProcess::send_line(const std::string& line) {
  const std::string text = line + '\n';
  // If the process has ended, `receive_line` tells.
  ::send(channel_.get(), text.data(), text.size(), MSG_NOSIGNAL);
}

std::optional<std::string> ChildProcess::receive_line(double seconds) {
  constexpr int milliseconds_between_checks = 100;
  std::string line;
  for (const auto end = after(seconds); Clock::now() < end;) {
    check_deadline();
    pollfd watched{channel_.get(), POLLIN, 0};
    if (::poll(&watched, 1, milliseconds_between_checks) <= 0) continue;
    char letter = 0;
    if (::recv(channel_.get(), &letter, 1, 0) != 1) return std::nullopt;
    if (letter == '\n') return line;
    line += letter;
  }
  return std::nullopt;
}

std::optional<int> ChildProcess::wait(double seconds) {
  const auto end = after(seconds);
  while (true) {
    // It is left for the destructor to collect, so that its id stays ours until the group has been killed.
    siginfo_t status{};
    ::waitid(P_PID, static_cast<id_t>(id_), &status, WEXITED | WNOHANG | WNOWAIT);
    if (status.si_pid != 0) return status.si_code == CLD_EXITED ? status.si_status : -status.si_status;
    if (Clock::now() >= end) return std::nullopt;
    check_deadline();
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

}  // namespace onnxfix
