#include <cstdio>
#include <map>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/message.h"
#include "commands.h"
#include "io/signals.h"
#include "pipeline/result_of.h"

namespace onnxfix {
namespace {

constexpr const char* examples = R"(Examples:
  onnxfix model.onnx fixed.onnx              repair, verify and write
  onnxfix model.onnx --dry-run               show the changes as a diff
  onnxfix model.onnx out.onnx --opset 17     convert as well
  onnxfix check model.onnx --format github   list the defects, for CI
  onnxfix diff old.onnx new.onnx             compare graphs and outputs
  onnxfix inspect model.onnx                 summarize a model

)";

/// CLI11 would reflow the examples if they were part of the description.
struct HelpWithExamples : CLI::Formatter {
  std::string make_help(const CLI::App* app, std::string name, CLI::AppFormatMode mode) const override {
    return (app->get_parent() ? "" : examples) + CLI::Formatter::make_help(app, std::move(name), mode);
  }
};

/// What stands in front of a subcommand would go to the main job, which doesn't run.
void require_nothing_before(const CLI::App& command, const CLI::App& main) {
  for (const CLI::Option* option : main.get_options()) {
    if (option->count() == 0) continue;
    const std::string word = option->get_positional() ? option->results().front() : option->get_name();
    throw UsageError("'{0}' is outside the command '{1}'; put `{1}` first, or write ./{1} for a file of that name",
                     word, command.get_name());
  }
}

int run_command_line(int argc, char** argv) {
  CLI::App app("Repairs an ONNX model, converts it, and checks that it computes the same.", "onnxfix");
  app.formatter(std::make_shared<HelpWithExamples>());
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
        add("inspect", "Summarize a model: interface, opsets, ops and sizes", define_inspect),
        add("run", "Execute a model, and compare with stored outputs", define_run),
        add("reduce", "Shrink a model that goes wrong in a runtime, for a bug report", define_reduce),
    };
  }();
  const Action repair = define_repair(app);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);  // As for --help.
    throw UsageError("{}; see --help", error.what());
  }
  if (app.get_subcommands().empty()) return repair();
  CLI::App* command = app.get_subcommands().front();
  require_nothing_before(*command, app);
  return commands.at(command)();
}

}  // namespace
}  // namespace onnxfix

int main(int argc, char** argv) {
  using namespace onnxfix;
  install_signal_handlers();
  int code = 0;
  try {
    code = run_command_line(argc, argv);
    if (std::fflush(stdout) != 0 || std::ferror(stdout)) throw_system_error("write", "the standard output");
  } catch (const std::exception&) {
    const Failure failure = current_failure();
    std::fflush(stdout);
    print_message("error: " + failure.message);
    code = exit_code(failure.status);
  }
  // Taking the libraries' tables apart would add a tenth to a small job.
  std::quick_exit(code);
}
