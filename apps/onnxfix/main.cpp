#include <cstdio>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "commands.h"
#include "io/staged_file.h"

namespace onnxfix {
namespace {

int run_command_line(int argc, char** argv) {
  CLI::App app("Repairs an ONNX model, converts it, and proves that it computes the same.", "onnxfix");
  app.set_version_flag("--version", "onnxfix " ONNXFIX_VERSION);
  app.require_subcommand(0, 1);
  const std::map<CLI::App*, Action> commands = [&] {
    const auto add = [&](const char* name, const char* description, Action (*define)(CLI::App&)) {
      CLI::App* command = app.add_subcommand(name, description);
      return std::pair(command, define(*command));
    };
    return std::map<CLI::App*, Action>{
        add("check", "List what is wrong with models, running and writing nothing", define_check),
        add("explain", "List the rules, document one, or find the one for an error message", define_explain),
        add("merge", "Make one report of several in JSON Lines", define_merge),
        add("diff", "Compare the graphs and the outputs of two models", define_diff),
        add("run", "Execute a model, and compare with stored outputs", define_run),
    };
  }();
  const Action repair = define_repair(app);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return app.get_subcommands().empty() ? repair() : commands.at(app.get_subcommands().front())();
}

}  // namespace
}  // namespace onnxfix

int main(int argc, char** argv) {
  using namespace onnxfix;
  install_signal_handlers();
  try {
    return run_command_line(argc, argv);
  } catch (const std::exception& error) {
    fmt::println(stderr, "error: {}", printable(error.what()));
    return dynamic_cast<const UsageError*>(&error) || dynamic_cast<const FileError*>(&error) ? 2 : 1;
  }
}
