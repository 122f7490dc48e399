#pragma once

#include <string>
#include <vector>

namespace onnxfix {

/// The real runtime that the user wants the model to run in.
struct RuntimeOptions {
  /// One that has an adapter, such as "opencv" or "onnxruntime:CUDA".
  std::string name;
  /// The Python that has it.
  std::string python = "python3";
  /// In place of an adapter: the words of a command, with {model}, {inputs} and {outputs} among them.
  std::vector<std::string> command;
  /// For one question.
  double seconds = 60;

  bool is_given() const { return !name.empty() || !command.empty(); }
};

}  // namespace onnxfix
