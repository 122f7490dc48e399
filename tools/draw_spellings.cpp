// Shows every spelling of a model's last node: `draw_spellings MODEL FOLDER` prints a line for each, and unless it
// declines, writes the model with that spelling as FOLDER/N.onnx, where N counts the lines from 0.

#include <fmt/format.h>

#include <ranges>

#include "io/decode.h"
#include "io/encode.h"
#include "io/staged_file.h"
#include "legalize/lowering.h"
#include "legalize/spellings.h"

namespace onnxfix {
namespace {

Node& last_node(Model& model) {
  const std::vector<Node*> nodes = nodes_within(model.graph());
  require(!nodes.empty(), "the model has no node");
  return *nodes.back();
}

/// Returns why it declines, or that it doesn't.
std::string write_spelling(const Bytes& original, const Spelling& spelling, const std::string& path) {
  const std::unique_ptr<Model> model = decode_model(original);
  Node& node = last_node(*model);
  Analysis analysis;
  const auto lowered = redraw(node, analysis, spelling.draw);
  if (!lowered) return lowered.error();

  FreshNames names(*model);
  Emitter emit(node.graph(), &node, "part", names, analysis);
  for (const auto [output, result] : std::views::zip(node.outputs(), lowered->draw(node, emit))) {
    if (output && result.value) output->replace_uses_with(*result.value);
  }
  node.erase();
  write_file(path, encode_model(*model).flatten());
  return "written";
}

void write_spellings(const std::string& path, const std::string& folder) {
  const Bytes original = Bytes::map(path);
  const auto spellings = spellings_of(last_node(*decode_model(original)).op());
  for (const auto [index, spelling] : std::views::enumerate(spellings)) {
    const std::string outcome = write_spelling(original, *spelling, fmt::format("{}/{}.onnx", folder, index));
    fmt::println("[{}] {}: {}", spelling->ops, spelling->phrase, outcome);
  }
}

}  // namespace
}  // namespace onnxfix

int main(int argc, char** argv) try {
  if (argc != 3) throw onnxfix::UsageError("usage: draw_spellings MODEL FOLDER");
  onnxfix::write_spellings(argv[1], argv[2]);
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 2;
}
