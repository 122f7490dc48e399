#pragma once

// A real runtime. It always runs in a child process with a time limit, so that a crash or a hang is just an answer.

#include <memory>

#include "runtime/child_process.h"
#include "runtime/question_folder.h"
#include "runtime/runtime_options.h"

namespace onnxfix {

struct Answer {
  /// Why it gave no outputs: "fails: Unsupported op Trilu", "crashes", "gives no answer in 60 s".
  std::optional<std::string> failure;
  /// In the order of the model's outputs. One that isn't a tensor of numbers is absent.
  std::vector<std::optional<Tensor>> outputs;
};

class Runtime {
 public:
  /// Throws UsageError if the runtime isn't installed.
  explicit Runtime(RuntimeOptions options);

  const RuntimeOptions options;

  /// "OpenCV 4.14.0", or the command's program.
  const std::string& title() const { return title_; }
  /// The name of the built-in target that is nearest to it. Empty if there is none.
  const std::string& nearest_target() const { return nearest_target_; }
  /// False for a command that only has an exit code.
  bool gives_outputs() const;

  Answer ask(const Model& model, const Feed& feed, double seconds);

 private:
  /// Returns the runtime's version.
  std::string start_adapter();
  /// These return what ChildProcess::wait does.
  std::optional<int> ask_adapter(const QuestionFolder& question, double seconds);
  std::optional<int> run_command(const QuestionFolder& question, double seconds) const;

  std::string title_;
  std::string nearest_target_;
  TemporaryFolder home_;
  /// It stays alive between questions, since importing a runtime takes longer than most answers.
  std::unique_ptr<ChildProcess> adapter_;
};

}  // namespace onnxfix
