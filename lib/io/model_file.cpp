#include "io/model_file.h"

#include "io/decode.h"
#include "io/external_data.h"
#include "io/limits.h"
#include "io/not_a_model.h"

namespace onnxfix {
namespace {

/// Foreign bytes can parse as a ModelProto, but then its graph has nothing in it.
bool has_content(const Graph& graph) {
  return graph.node_count() > 0 || !graph.inputs().empty() || !graph.outputs().empty() || !graph.initializers().empty();
}

std::unique_ptr<Model> decode_as(const Bytes& content, Format format) {
  return decode_model(format == Format::binary ? content : Bytes(text_to_binary(content.view(), format)));
}

}  // namespace

ModelFile::ModelFile(std::string path) : path_(std::move(path)), content_(Bytes::map(path_)) {}

std::unique_ptr<Model> ModelFile::read() const {
  std::unique_ptr<Model> model;
  try {
    model = decode_as(content_, format());
    require_bounded_functions(*model);
  } catch (const wire::Malformed& failure) {
    throw FileError("{} is not an ONNX model: {}", path_, explain_not_a_model(content_.view(), &failure));
  } catch (const FileError& error) {
    throw FileError("can't read {}: {}", path_, error.what());
  }
  if (!has_content(model->graph())) {
    throw FileError("{} is not an ONNX model: {}", path_, explain_not_a_model(content_.view(), nullptr));
  }
  model->path = path_;
  resolve_external_data(*model);
  return model;
}

std::unique_ptr<Model> peek_at_model(const std::string& path) {
  const auto read_as = [](const Bytes& content, Format format) -> std::unique_ptr<Model> {
    try {
      std::unique_ptr<Model> model = decode_as(content, format);
      return has_content(model->graph()) ? std::move(model) : nullptr;
    } catch (const FileError&) {
      return nullptr;
    }
  };
  try {
    const Bytes content = Bytes::map(path);
    if (auto model = read_as(content, Format::binary)) return model;
    const Format text_format = announced_format(content.view()).value_or(format_of(path));
    return text_format == Format::binary ? nullptr : read_as(content, text_format);
  } catch (const FileError&) {
    return nullptr;
  }
}

}  // namespace onnxfix
