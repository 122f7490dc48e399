#include "runtime/runtime.h"

#include <cstring>
#include <ranges>

#include "base/text.h"
#include "io/npy.h"
#include "runtime/adapters.h"

namespace onnxfix {
namespace {

constexpr const char* adapter_script =
#include "embedded/adapter.py"
    ;

/// "1.16" of "1.16.3"
std::string minor_version(const std::string& version) {
  return version.substr(0, version.find('.', version.find('.') + 1));
}

std::string describe_failure(int status, const std::string& complaint) {
  const std::string how = status < 0 ? fmt::format("crashes ({})", ::strsignal(-status)) : "fails";
  if (!complaint.empty()) return fmt::format("{}: {}", how, complaint);
  return status < 0 ? how : fmt::format("fails with exit code {}", status);
}

Answer outputs_in(const QuestionFolder& question, const Graph& graph) {
  if (!std::filesystem::exists(question.outputs_file())) return {.failure = "writes no outputs"};
  Answer answer;
  try {
    const std::map<std::string, Tensor> arrays = decode_npz(Bytes::map(question.outputs_file()));
    for (const auto [index, output] : std::views::enumerate(graph.outputs())) {
      auto found = arrays.find(output->name);
      if (found == arrays.end()) found = arrays.find(fmt::format("arr_{}", index));
      answer.outputs.push_back(found == arrays.end() ? std::nullopt : std::optional(found->second));
    }
  } catch (const Error& error) {
    answer.failure = fmt::format("writes outputs that can't be read: {}", error.what());
  }
  return answer;
}

}  // namespace

Runtime::Runtime(RuntimeOptions given) : options(std::move(given)) {
  if (!options.command.empty()) {
    if (!options.name.empty()) throw UsageError("--runtime and --runtime-command exclude each other");
    title_ = "the runtime";
    return;
  }
  const Adapter& adapter = adapter_named(options.name);
  const std::string version = start_adapter();
  title_ = fmt::format("{} {}", adapter.title, version);
  nearest_target_ = substitute(adapter.target, {{"{}", minor_version(version)}});
}

bool Runtime::gives_outputs() const {
  const auto takes_outputs = [](const std::string& word) { return word.contains("{outputs}"); };
  return options.command.empty() || std::ranges::any_of(options.command, takes_outputs);
}

std::string Runtime::start_adapter() {
  const Adapter& adapter = adapter_named(options.name);
  // It starts in an empty folder, since Python would import modules from the working one, which may be a download.
  const std::string python =
      options.python.contains('/') ? std::filesystem::absolute(options.python).string() : options.python;
  ChildProcess::Setup setup{
      {python, "-c", adapter_script, std::string(adapter.name)}, home_.path / "log.txt", home_.path, true};
  if (options.name != adapter.name) setup.words.push_back(options.name.substr(adapter.name.size() + 1));
  adapter_ = std::make_unique<ChildProcess>(setup);

  constexpr double seconds_to_import = 120;
  if (const std::optional<std::string> version = adapter_->receive_line(seconds_to_import)) return *version;
  const std::string words = last_words_in(setup.log);
  const std::string help = fmt::format("; run `{} -m pip install {}`, or name another Python with --python",
                                       options.python, adapter.packages);
  throw UsageError("{} doesn't start in {}: {}{}", adapter.title, options.python, words,
                   words.contains("No module named") ? help : "");
}

std::optional<int> Runtime::ask_adapter(const QuestionFolder& question, double seconds) {
  if (!adapter_) start_adapter();
  adapter_->send_line(question.path);
  if (const std::optional<std::string> status = adapter_->receive_line(seconds)) return std::stoi(*status);
  return std::exchange(adapter_, nullptr)->wait(0);
}

std::optional<int> Runtime::run_command(const QuestionFolder& question, double seconds) const {
  ChildProcess::Setup setup{.log = question.log_file()};
  for (const std::string& word : options.command) {
    setup.words.push_back(substitute(word, {{"{model}", question.model_file()},
                                            {"{inputs}", question.inputs_file()},
                                            {"{outputs}", question.outputs_file()}}));
  }
  return ChildProcess(setup).wait(seconds);
}

Answer Runtime::ask(const Model& model, const Feed& feed, double seconds) {
  const QuestionFolder question(model, feed);
  const std::optional<int> status =
      options.command.empty() ? ask_adapter(question, seconds) : run_command(question, seconds);
  if (!status) return {.failure = "hangs beyond --runtime-timeout"};
  if (*status != 0) return {.failure = describe_failure(*status, question.complaint())};
  return gives_outputs() ? outputs_in(question, model.graph()) : Answer{};
}

}  // namespace onnxfix
