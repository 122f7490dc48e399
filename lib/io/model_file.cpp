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

}  // namespace

ModelFile::ModelFile(std::string path) : path_(std::move(path)), content_(Bytes::map(path_)) {}

std::unique_ptr<Model> ModelFile::read() const {
  std::unique_ptr<Model> model;
  try {
    model = decode_model(format() == Format::binary ? content_ : Bytes(text_to_binary(content_.view(), format())));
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

}  // namespace onnxfix
