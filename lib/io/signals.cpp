#include "io/signals.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <csignal>
#include <exception>
#include <new>
#include <tuple>

#include "base/descriptor.h"

namespace onnxfix {
namespace {

/// Any beyond these wait for the next run.
std::array<std::atomic<const RemovedOnSignal*>, 64> temporaries;

void swap_temporary(const RemovedOnSignal* from, const RemovedOnSignal* to) {
  for (auto& slot : temporaries) {
    if (const RemovedOnSignal* expected = from; slot.compare_exchange_strong(expected, to)) return;
  }
}

void remove_numbered_files(const RemovedOnSignal& folder) {
  const Descriptor opened(::open(folder.path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  for (size_t number = 0; opened && number < folder.file_count; ++number) {
    std::array<char, 24> name{};
    std::to_chars(name.begin(), name.end(), number);
    ::unlinkat(opened.get(), name.data(), 0);
  }
  ::rmdir(folder.path.c_str());
}

/// It allocates nothing. The folders go first, since the files are the locks that guard them.
void remove_temporaries() {
  for (const RemovedOnSignal* entry : temporaries) {
    if (entry && entry->file_count > 0) remove_numbered_files(*entry);
  }
  for (const RemovedOnSignal* entry : temporaries) {
    if (entry) ::unlink(entry->path.c_str());
  }
}

[[noreturn]] void exit_with(std::initializer_list<std::string_view> message) {
  remove_temporaries();
  for (const std::string_view part : message) std::ignore = ::write(STDERR_FILENO, part.data(), part.size());
  ::_exit(2);
}

void on_signal(int number) {
  if (number == SIGBUS) exit_with({"error: an input file shrank or became unreadable while it was in use\n"});
  if (number == SIGFPE) {
    exit_with({"error: internal error: a division by zero; this is a bug in onnxfix, so please report it\n"});
  }
  remove_temporaries();
  std::signal(number, SIG_DFL);
  std::raise(number);
}

/// When memory runs out, exceptions also come from destructors and from the threads that libraries start.
[[noreturn]] void on_uncaught_exception() {
  try {
    if (const std::exception_ptr thrown = std::current_exception()) std::rethrow_exception(thrown);
  } catch (const std::bad_alloc&) {
    exit_with({"error: out of memory\n"});
  } catch (const std::exception& error) {
    exit_with({"error: can't go on: ", error.what(), "\n"});
  }
  exit_with({"error: internal error: the program was terminated; this is a bug in onnxfix, so please report it\n"});
}

}  // namespace

RemovedOnSignal::RemovedOnSignal(std::string path) : path(std::move(path)) { swap_temporary(nullptr, this); }

RemovedOnSignal::~RemovedOnSignal() { swap_temporary(this, nullptr); }

void install_signal_handlers() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGBUS, SIGFPE}) {
    if (std::signal(number, on_signal) == SIG_IGN) std::signal(number, SIG_IGN);  // As under nohup.
  }
  std::signal(SIGXFSZ, SIG_IGN);  // The write fails instead, with a message.
  std::set_terminate(on_uncaught_exception);
}

}  // namespace onnxfix
