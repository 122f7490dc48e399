#include "zoo/progress.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

#include "base/text.h"

namespace onnxfix {
namespace {

using namespace std::chrono_literals;

std::string format_duration(double seconds) {
  if (seconds < 100) return fmt::format("{:.0f} s", seconds);
  return seconds < 6000 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

size_t terminal_width() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

/// Progress that nobody can read is no reason to stop.
void show(const std::string& text) { std::fputs(text.c_str(), stderr); }

}  // namespace

Progress::Progress(int verbosity) : verbosity_(verbosity), is_terminal_(::isatty(STDERR_FILENO) == 1) {}

// Even an empty model takes about as long as a megabyte of weights.
void Progress::Amount::add(size_t bytes) {
  ++models;
  effort += 1 + static_cast<double>(bytes) / 1e6;
}

void Progress::note(std::string_view text) {
  if (verbosity_ < 0) return;
  erase_bar();
  show(printable(text) + "\n");
}

void Progress::expect(size_t bytes) {
  total_.add(bytes);
  start_ = shown_ = Clock::now();
}

void Progress::advance(const Result& result, size_t bytes) {
  done_.add(bytes);
  failures_ += exit_code(result.status) != 0;
  if (verbosity_ > 0) {
    note(fmt::format("[{}/{}] {} {}", done_.models, total_.models, result.status, result.input));
  } else if (done_.models == total_.models && !is_terminal_) {
    note(status());
  }
}

std::string Progress::status() const {
  const double elapsed = std::chrono::duration<double>(Clock::now() - start_).count();
  std::string text = fmt::format("{}/{} models in {}", done_.models, total_.models, format_duration(elapsed));
  if (failures_ > 0) text += fmt::format(", {} failed", failures_);
  if (done_.models == 0 || done_.models == total_.models) return text;
  return text + fmt::format(", about {} left", format_duration(elapsed * (total_.effort / done_.effort - 1)));
}

void Progress::refresh() {
  if (verbosity_ < 0 || Clock::now() - shown_ < (is_terminal_ ? 100ms : 10s)) return;
  shown_ = Clock::now();
  if (!is_terminal_) return note(status());
  constexpr size_t width = 24;
  const std::string filled(static_cast<size_t>(width * done_.effort / total_.effort), '=');
  // A line that wraps could not be drawn over.
  show(fmt::format("\r{}\x1b[K", fmt::format("[{:<{}}] {}", filled, width, status()).substr(0, terminal_width() - 1)));
  shows_bar_ = true;
}

void Progress::erase_bar() {
  if (std::exchange(shows_bar_, false)) show("\r\x1b[K");
}

}  // namespace onnxfix
