#include "io/test_data.h"

#include <filesystem>

#include "io/decode.h"
#include "io/fields.h"
#include "ir/cast.h"
#include "ir/walk.h"

namespace onnxfix {
namespace {

namespace fs = std::filesystem;

/// A name of the graph's interface, with its declared type.
using Port = std::pair<std::string, Type>;

Datum decode_datum(wire::Message& message, Type::Kind kind);

std::vector<Datum> decode_items(wire::Message& message) {
  std::vector<Datum> items;
  for (const auto& [number, kind] : {std::pair(field::container::tensors, Type::Kind::tensor),
                                     {field::container::sequences, Type::Kind::sequence},
                                     {field::container::maps, Type::Kind::map}}) {
    message.for_each(number, [&](wire::Message& item) { items.push_back(decode_datum(item, kind)); });
  }
  return items;
}

Datum decode_datum(wire::Message& message, Type::Kind kind) {
  if (kind == Type::Kind::sequence) return Sequence{decode_items(message)};
  if (kind == Type::Kind::optional) {
    const std::vector<Datum> content = decode_items(message);
    return content.empty() ? Datum{} : content.front();
  }
  if (kind == Type::Kind::map) throw FileError("maps can't be read from a file");
  return decode_tensor(message).load();
}

/// A file belongs to the port that it names, and otherwise to the one at its position.
Feed read_numbered(const fs::path& folder, std::string_view stem, const std::vector<Port>& ports) {
  Feed feed;
  for (size_t i = 0;; ++i) {
    const fs::path path = folder / fmt::format("{}_{}.pb", stem, i);
    if (!fs::exists(path)) return feed;
    try {
      wire::Message message(Bytes::map(path));
      auto port = std::ranges::find(ports, wire::Message(message).string(field::tensor::name), &Port::first);
      if (port == ports.end() && i >= ports.size()) throw FileError("the model has no such {}", stem);
      if (port == ports.end()) port = ports.begin() + static_cast<std::ptrdiff_t>(i);
      feed[port->first] = decode_datum(message, port->second.kind);
    } catch (const Error& error) {
      throw FileError("can't use {}: {}", path.string(), error.what());
    }
  }
}

}  // namespace

TestData read_test_data(const std::string& path, const Graph& graph) {
  std::vector<Value*> sources = required_inputs(graph);
  std::ranges::copy_if(graph.inputs(), std::back_inserter(sources), &Value::is_overridable);
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  for (const Value* input : sources) inputs.emplace_back(input->name, input->annotation.value_or(Annotation{}).type);
  for (size_t i = 0; i < graph.outputs().size(); ++i) {
    outputs.emplace_back(graph.outputs()[i]->name, graph.output_annotation(i).type);
  }
  TestData data{read_numbered(path, "input", inputs), read_numbered(path, "output", outputs)};
  if (data.inputs.empty() && data.outputs.empty()) throw FileError("{} holds no input_0.pb or output_0.pb", path);
  return data;
}

}  // namespace onnxfix
