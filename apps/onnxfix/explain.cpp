#include <fmt/ranges.h>

#include "commands.h"
#include "passes/rules.h"
#include "python_options.h"
#include "report/manual.h"

namespace onnxfix {

Action define_explain(CLI::App& command) {
  struct Options {
    Strings words;
    bool markdown = false;
    bool python_options = false;
  };
  const auto options = std::make_shared<Options>();
  auto* subject = command.add_option("SUBJECT", options->words, "A rule, or an error from the checker or a runtime");
  command.add_flag("--markdown", options->markdown, "Print the whole manual of rules")->excludes(subject);
  // An empty group hides it from the help.
  command.add_flag("--python-options", options->python_options)->group("");

  return [options] {
    if (options->python_options) {
      fmt::print("{}", python_options_module());
      return 0;
    }
    const Manual manual(all_rules());
    if (options->words.empty()) {
      fmt::print("{}", options->markdown ? manual.markdown() : manual.index());
      return 0;
    }
    const auto text = manual.explain(fmt::to_string(fmt::join(options->words, " ")));
    fmt::print("{}",
               text.value_or("no rule is known for this message; `onnxfix check MODEL` looks at the model itself\n"));
    return text ? 0 : 1;
  };
}

}  // namespace onnxfix
