#include <cstdio>

#include "base/error.h"
#include "commands.h"

int main(int argc, char** argv) {
  using namespace onnxfix;
  CLI::App app;
  const Action run = define_run(*app.add_subcommand("run"));
  CLI11_PARSE(app, argc, argv);
  try {
    return run();
  } catch (const Error& error) {
    fmt::println(stderr, "error: {}", error.what());
    return 1;
  }
}
