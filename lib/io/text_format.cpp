#include "io/text_format.h"

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/json/json.h>
#include <google/protobuf/text_format.h>
#include <onnx/defs/parser.h>

#include <filesystem>

#include "base/error.h"
#include "base/text.h"

namespace onnxfix {
namespace {

namespace protobuf = google::protobuf;

struct FirstError : protobuf::io::ErrorCollector {
  std::string message;

  void RecordError(int line, protobuf::io::ColumnNumber column, absl::string_view text) override {
    if (message.empty()) message = fmt::format("line {}, column {}: {}", line + 1, column + 1, text);
  }
};

void parse_onnx_text(const std::string& text, onnx::ModelProto& model) {
  try {
    const auto status = onnx::OnnxParser(text.c_str()).Parse(model);
    if (!status.IsOK()) throw FileError("{}", status.ErrorMessage());
  } catch (const std::logic_error& error) {
    throw FileError("a number is out of range ({})", error.what());
  }
}

}  // namespace

Format format_of(const std::string& path) {
  const std::string extension = lower_case(std::filesystem::path(path).extension().string());
  if (extension == ".onnxtxt" || extension == ".onnxtext") return Format::onnx_text;
  if (extension == ".textproto" || extension == ".txtpb" || extension == ".prototxt" || extension == ".pbtxt") {
    return Format::textproto;
  }
  return extension == ".json" || extension == ".onnxjson" ? Format::json : Format::binary;
}

std::string text_to_binary(std::string_view text, Format format) {
  onnx::ModelProto model;
  if (format == Format::onnx_text) {
    parse_onnx_text(std::string(text), model);
  } else if (format == Format::json) {
    if (const auto status = protobuf::json::JsonStringToMessage(text, &model); !status.ok()) {
      throw FileError("{}", status.message());
    }
  } else {
    FirstError error;
    protobuf::TextFormat::Parser parser;
    parser.RecordErrorsTo(&error);
    parser.SetRecursionLimit(100);
    if (!parser.ParseFromString(text, &model)) throw FileError("{}", error.message);
  }
  return model.SerializeAsString();
}

std::string binary_to_text(std::string_view, Format) { throw FileError("models can only be written in binary form"); }

}  // namespace onnxfix
