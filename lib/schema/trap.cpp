#include "schema/trap.h"

#include <csetjmp>
#include <csignal>
#include <memory>
#include <utility>

#include "base/error.h"

namespace onnxfix {
namespace {

thread_local sigjmp_buf* innermost = nullptr;

void on_division(int number) {
  if (innermost) ::siglongjmp(*innermost, 1);
  std::signal(number, SIG_DFL);  // The instruction runs again, and then ends the process.
}

bool install_handler() {
  struct sigaction action{};
  action.sa_handler = on_division;
  action.sa_flags = SA_NODEFER;  // So there is no signal mask to save and restore.
  return ::sigaction(SIGFPE, &action, nullptr) == 0;
}

}  // namespace

void trapping_division(const std::function<void()>& infer) {
  [[maybe_unused]] static const bool is_installed = install_handler();
  sigjmp_buf here;
  const auto restore = [outer = std::exchange(innermost, &here)](void*) { innermost = outer; };
  const std::unique_ptr<void, decltype(restore)> on_return(&here, restore);
  if (sigsetjmp(here, 0) != 0) throw Invalid("its attributes or shapes lead to a division by zero");
  infer();
}

}  // namespace onnxfix
