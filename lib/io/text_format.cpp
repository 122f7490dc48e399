#include "io/text_format.h"

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/json/json.h>
#include <google/protobuf/text_format.h>
#undef MAP_TYPE  // A macro of <sys/mman.h>, and a name in the parser.
#include <onnx/defs/parser.h>
#include <re2/re2.h>

#include <filesystem>
#include <limits>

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

/// libonnx's parser recurses without a limit.
void require_shallow(std::string_view text) {
  constexpr int max_depth = 200;
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '#')
      i = std::min(text.find('\n', i), text.size());
    else if (text[i] == '"') {
      for (++i; i < text.size() && text[i] != '"';) i += text[i] == '\\' ? 2 : 1;
    } else if (text[i] == '(' || text[i] == '{' || text[i] == '<') {
      if (++depth > max_depth) throw FileError("its brackets nest more than {} deep", max_depth);
    } else if (text[i] == ')' || text[i] == '}' || (text[i] == '>' && i > 0 && text[i - 1] != '=')) {
      depth = std::max(0, depth - 1);
    }
  }
}

/// Parsers quote the text at fault. A link named like a model may lead to any private file, so their words are passed
/// on only for a text that shows itself to be a model.
[[noreturn]] void refuse_text(std::string_view text, std::string_view complaint) {
  if (announced_format(text)) throw FileError("{}", complaint);
  static const RE2 place(R"((?:line:? |near )(\d+))");
  int line = 1;
  RE2::PartialMatch(complaint, place, &line);
  throw FileError("line {} is not in the format that its extension names; a model begins with ir_version", line);
}

void parse_onnx_text(const std::string& text, onnx::ModelProto& model) {
  require_shallow(text);
  try {
    const auto status = onnx::OnnxParser(text.c_str()).Parse(model);
    if (!status.IsOK()) refuse_text(text, status.ErrorMessage());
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

std::optional<Format> announced_format(std::string_view text) {
  static const RE2 start(
      R"re((?i)^(?:\xEF\xBB\xBF)?(?:\s|#.*\n)*([<{]?)\s*"?(?:ir_?version|opset_?import|producer_?name)"?\s*[:{])re",
      RE2::Latin1);
  constexpr size_t longest_preamble = 1 << 16;
  std::string bracket;
  if (!RE2::PartialMatch(text.substr(0, longest_preamble), start, &bracket)) return std::nullopt;
  return bracket == "<" ? Format::onnx_text : bracket == "{" ? Format::json : Format::textproto;
}

std::string text_to_binary(std::string_view text, Format format) {
  if (text.size() > std::numeric_limits<int>::max()) throw FileError("it is larger than protobuf's limit of 2 GiB");
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);  // Windows editors put a byte order mark first.
  if (text.contains('\0')) throw FileError("it is not UTF-8 text; save it as that, or name a binary model .onnx");
  onnx::ModelProto model;
  if (format == Format::onnx_text) {
    parse_onnx_text(std::string(text), model);
  } else if (format == Format::json) {
    if (const auto status = protobuf::json::JsonStringToMessage(text, &model); !status.ok()) {
      refuse_text(text, status.message());
    }
  } else {
    FirstError error;
    protobuf::TextFormat::Parser parser;
    parser.RecordErrorsTo(&error);
    parser.SetRecursionLimit(100);
    if (!parser.ParseFromString(text, &model)) refuse_text(text, error.message);
  }
  return model.SerializeAsString();
}

}  // namespace onnxfix
