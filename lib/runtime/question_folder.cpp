#include "runtime/question_folder.h"

#include <fmt/ranges.h>

#include <cstdlib>
#include <fstream>
#include <iterator>
#include <ranges>

#include <sstream>
#include "base/descriptor.h"
#include "base/text.h"
#include "io/model_image.h"
#include "io/npy.h"
#include "ir/walk.h"

namespace onnxfix {
namespace {

namespace fs = std::filesystem;

fs::path new_folder() {
  std::string name = fs::absolute(fs::temp_directory_path() / "onnxfix-XXXXXX");
  if (!::mkdtemp(name.data())) throw_system_error("create", name);
  return name;
}

void write_pieces(const fs::path& path, const FileImage& content) {
  fs::create_directories(path.parent_path());
  std::ofstream file(path, std::ios::binary);
  for (const Bytes& piece : content.pieces()) {
    file << piece.view();
    piece.evict();
  }
  if (!file.flush()) throw_system_error("write", path.string());
}

/// With single spaces between its words. A long text keeps its end, where runtimes give the cause.
std::string on_one_line(const std::string& text) {
  constexpr size_t longest = 240;
  std::istringstream stream(text);
  const Strings words(std::istream_iterator<std::string>{stream}, {});
  std::string line = fmt::format("{}", fmt::join(words, " "));
  if (line.size() <= longest) return line;
  return "..." + line.substr(std::min(line.find(' ', line.size() - longest), line.size() - longest / 2));
}

Strings last_lines_of(const fs::path& path) {
  constexpr size_t most_lines = 50;
  Strings lines;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    if (lines.size() == most_lines) lines.erase(lines.begin());
    lines.push_back(line);
  }
  return lines;
}

}  // namespace

TemporaryFolder::TemporaryFolder() : path(new_folder()) {}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

QuestionFolder::QuestionFolder(const Model& model, const Feed& feed) {
  // The model's own locations could lead anywhere, or take the name of another file here.
  const ModelImage image(model, Format::binary);
  std::map<std::string, std::string> locations;
  for (const auto& [location, data] : image.data_files) {
    const std::string name = locations.empty() ? "model.onnx.data" : fmt::format("model.{}.data", locations.size());
    write_pieces(path / name, data.content);
    locations[location] = name;
  }
  write_pieces(model_file(), locations.empty() ? image.model_file : image.relocated(locations));

  std::vector<std::pair<std::string, Tensor>> arrays;
  for (const Value* input : model.graph().inputs()) {
    const auto fed = feed.find(input->name);
    if (fed == feed.end()) continue;
    if (!fed->second.is_tensor()) throw Unsupported("the input '{}' is no tensor", input->name);
    arrays.emplace_back(input->name, fed->second.tensor());
  }
  write_npz(inputs_file(), arrays);

  std::ofstream names(path / "outputs.txt", std::ios::binary);
  for (const Value* output : model.graph().outputs()) names << output->name << '\0';
}

std::string QuestionFolder::complaint() const {
  const Strings raised = last_lines_of(path / "error.txt");
  const std::string words =
      raised.empty() ? last_words_in(log_file()) : on_one_line(fmt::format("{}", fmt::join(raised, " ")));
  // The folder's name differs from run to run, and means nothing to the user.
  return substitute(words, {{path.string() + "/", ""}});
}

std::string last_words_in(const fs::path& log) {
  // After a traceback, only the last line tells something.
  const Strings lines = last_lines_of(log);
  const bool has_traceback =
      std::ranges::any_of(lines, [](const std::string& line) { return line.starts_with("Traceback"); });
  const size_t count = std::min<size_t>(lines.size(), has_traceback ? 1 : 3);
  return on_one_line(fmt::format("{}", fmt::join(std::span(lines).last(count), " ")));
}

}  // namespace onnxfix
