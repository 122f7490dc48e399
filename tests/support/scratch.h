#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <string>

#include "io/staged_file.h"

namespace onnxfix {

/// A temporary folder.
class Scratch {
 public:
  Scratch() {
    static int count = 0;
    folder_ = std::filesystem::temp_directory_path() / fmt::format("onnxfix-test-{}-{}", ::getpid(), count++);
    std::filesystem::create_directories(folder_);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { std::filesystem::remove_all(folder_); }

  std::string path(const std::string& name) const { return folder_ / name; }
  /// Returns its path.
  std::string write(const std::string& name, std::string content) const {
    write_file(path(name), std::move(content));
    return path(name);
  }
  size_t file_count() const { return std::distance(std::filesystem::directory_iterator(folder_), {}); }

 private:
  std::filesystem::path folder_;
};

/// A graph in ONNX's text form, with a header.
inline std::string model_text(std::string_view graph, int opset = 13) {
  return fmt::format("<ir_version: 8, opset_import: [\"\": {}, \"custom\": 1]>\n{}", opset, graph);
}

}  // namespace onnxfix
