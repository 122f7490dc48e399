#include "io/test_data.h"

#include <re2/re2.h>

#include <filesystem>
#include <ranges>
#include <set>

#include "base/text.h"
#include "io/datum_proto.h"
#include "io/npy.h"
#include "io/staged_file.h"
#include "ir/cast.h"
#include "ir/dispatch.h"
#include "ir/walk.h"

namespace onnxfix {
namespace {

namespace fs = std::filesystem;

/// An input or output of the graph.
struct Port {
  std::string name;
  Type type;
  bool is_input = false;
  /// "input_0". Inputs with an initializer come last.
  std::string position;

  void put(TestData& data, const Datum& datum) const {
    const auto [entry, is_new] = (is_input ? data.inputs : data.outputs).try_emplace(name, datum);
    if (!is_new && datum.is_tensor() && entry->second.tensor() != datum.tensor()) {
      throw FileError("another file has other values for '{}'", name);
    }
  }
};

std::vector<Port> ports_of(const Graph& graph) {
  std::vector<Value*> inputs = required_inputs(graph);
  std::ranges::copy_if(graph.inputs(), std::back_inserter(inputs), &Value::is_overridable);
  std::vector<Port> ports;
  for (const auto [i, input] : std::views::enumerate(inputs)) {
    ports.emplace_back(input->name, input->annotation.value_or(Annotation{}).type, true, fmt::format("input_{}", i));
  }
  for (size_t i = 0; i < graph.outputs().size(); ++i) {
    ports.emplace_back(graph.outputs()[i]->name, graph.output_annotation(i).type, false, fmt::format("output_{}", i));
  }
  return ports;
}

/// The name as a file's stem that stays in its folder: other bytes than these are spelled as in a URL.
std::string file_stem(const Port& port) {
  constexpr size_t longest = 240;
  std::string stem;
  for (const unsigned char byte : port.name) {
    const bool plain = std::isalnum(byte) || byte == '_' || byte == '-' || (byte == '.' && !stem.empty());
    stem += plain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return stem.empty() || stem.size() > longest ? port.position : stem;
}

bool is_position(const std::string& stem) {
  static const RE2 position(R"((in|out)put_\d+)");
  return RE2::FullMatch(stem, position);
}

/// The ports of that name, or else the one at that position. `np.savez` calls its arguments arr_0, arr_1.
std::vector<const Port*> ports_for(const std::string& stem, const std::vector<Port>& ports) {
  std::vector<const Port*> found;
  for (const Port& port : ports) {
    if (port.name == stem || file_stem(port) == stem) found.push_back(&port);
  }
  const auto placed =
      std::ranges::find(ports, stem.starts_with("arr_") ? "input_" + stem.substr(4) : stem, &Port::position);
  if (found.empty() && placed != ports.end()) found.push_back(&*placed);
  return found;
}

/// NumPy makes float64 and int64 unless it is told otherwise, so these stand for any float and any number.
Tensor as_declared(const Tensor& array, const Type& declared) {
  const DataType type = declared.element;
  if (array.type() == DataType::float64 && is_float(type)) return cast(array, type);
  if (array.type() != DataType::int64 || !(is_float(type) || is_integer(type))) return array;
  const Tensor converted = cast(array, type);
  return cast(converted, DataType::int64) == array ? converted : array;
}

void add_array(TestData& data, const std::string& name, const Tensor& array, const std::vector<Port>& ports) {
  const auto found = ports_for(name, ports);
  if (found.empty()) {
    const Strings names(std::from_range, ports | std::views::transform(&Port::name));
    throw FileError("'{}' is none of the model's inputs and outputs: {}", name, quoted_list(names));
  }
  for (const Port* port : found) port->put(data, port->is_input ? as_declared(array, port->type) : array);
}

/// A numbered file belongs to the port that its content names, and otherwise to the one at its position.
std::vector<const Port*> ports_for_proto(const std::string& stem, const wire::Message& message,
                                         const std::vector<Port>& ports) {
  if (!is_position(stem)) return ports_for(stem, ports);
  auto port = std::ranges::find_if(ports, [&](const Port& port) {
    return port.is_input == stem.starts_with("in") && port.name == decode_datum_name(message, port.type.kind);
  });
  if (port == ports.end()) port = std::ranges::find(ports, stem, &Port::position);
  if (port == ports.end()) throw FileError("the model has no such {}", stem.substr(0, stem.find('_')));
  return {&*port};
}

void add_file(TestData& data, const fs::path& file, const std::vector<Port>& ports) {
  const std::string stem = file.stem();
  if (file.extension() == ".npy") return add_array(data, stem, decode_npy(Bytes::map(file)), ports);
  if (file.extension() != ".pb" || (!is_position(stem) && ports_for(stem, ports).empty())) return;
  const wire::Message message(Bytes::map(file));
  for (const Port* port : ports_for_proto(stem, message, ports)) {
    wire::Message unread = message;
    port->put(data, decode_datum(unread, port->type.kind));
  }
}

template <class Read>
auto reading(const fs::path& file, Read read) {
  try {
    return read();
  } catch (const Error& error) {
    throw FileError("can't use {}: {}", file.string(), error.what());
  }
}

TestData read_folder(const fs::path& folder, const std::vector<Port>& ports) {
  std::error_code error;
  const std::set<fs::path> files(fs::directory_iterator(folder, error), {});
  if (error) throw FileError("can't read {}: {}", folder.string(), error.message());
  if (files.contains(folder / "test_data_set_0")) return read_folder(folder / "test_data_set_0", ports);
  TestData data;
  for (const fs::path& file : files) reading(file, [&] { add_file(data, file, ports); });
  return data;
}

/// The declared shape for that many values. Its last open dim takes up the slack, and any others are 1.
Shape shape_for(int64_t count, const Type& declared) {
  if (!declared.dims) return count == 1 ? Shape{} : Shape{count};
  Shape shape;
  std::optional<size_t> open;
  for (const Dim& dim : *declared.dims) {
    if (dim.size.value_or(-1) < 0) open = shape.size();
    shape.push_back(dim.size.value_or(-1) < 0 ? 1 : *dim.size);
  }
  const int64_t fixed = element_count(shape);
  if (open && fixed > 0 && (count == 0 || count > fixed)) shape[*open] = count / fixed;
  require(count == 1 || element_count(shape) == count, "{} don't fit", counted(static_cast<size_t>(count), "value"));
  return shape;
}

Tensor parse_values(std::string_view text, const Type& declared) {
  require(declared.is_tensor() && is_known(declared.element), "only a .pb file can hold that");
  const DataType type = declared.element;
  Strings words(std::from_range, text | std::views::split(',') | std::views::transform([](auto word) {
                                   return std::string(std::from_range, word);
                                 }));
  for (std::string& word : words) {
    if (type == DataType::string) break;
    word.erase(0, word.find_first_not_of("[ ")).erase(word.find_last_not_of("] ") + 1);
    if (lower_case(word) == "true" || lower_case(word) == "false") word = lower_case(word) == "true" ? "1" : "0";
  }
  const Tensor values = cast(Tensor::list(words), type);
  if (is_integer(type) || type == DataType::boolean) {
    require(values.doubles() == Tensor::list(words).doubles(), "not all of them are {}", type);
  }
  const Shape shape = shape_for(values.size(), declared);
  if (values.size() != 1) return values.reshaped(shape);
  Tensor filled = Tensor::uninitialized(type, shape);
  dispatch_cell(type, [&]<class Cell> { std::ranges::fill(filled.mutable_cells<Cell>(), values.cells<Cell>()[0]); });
  return filled;
}

}  // namespace

TestData read_test_data(const std::string& path, const Graph& graph) {
  const std::vector<Port> ports = ports_of(graph);
  TestData data;
  if (path.ends_with(".npz")) {
    reading(path, [&] {
      for (const auto& [name, array] : decode_npz(Bytes::map(path))) add_array(data, name, array, ports);
    });
  } else {
    data = read_folder(path, ports);
  }
  if (data.inputs.empty() && data.outputs.empty()) {
    throw FileError("{} holds no input_N.pb, output_N.pb or NAME.npy", path);
  }
  return data;
}

Datum read_datum(const std::string& file_or_values, const Type& declared) {
  const std::string& file = file_or_values;
  if (file.ends_with(".npy")) return reading(file, [&] { return as_declared(decode_npy(Bytes::map(file)), declared); });
  if (file.ends_with(".pb")) {
    return reading(file, [&] {
      wire::Message message(Bytes::map(file));
      return decode_datum(message, declared.kind);
    });
  }
  try {
    return parse_values(file_or_values,
                        declared.kind == Type::Kind::optional && declared.inner ? *declared.inner : declared);
  } catch (const Invalid& error) {
    throw UsageError("'{}' is neither a .npy or .pb file nor values for {}: {}", file_or_values, declared,
                     error.what());
  }
}

Strings save_test_data(const std::string& folder, const TestData& data, const Graph& graph, DataFormat format) {
  Strings paths;
  for (const Port& port : ports_of(graph)) {
    const Feed& feed = port.is_input ? data.inputs : data.outputs;
    const auto entry = feed.find(port.name);
    if (entry == feed.end()) continue;
    const Datum& datum = entry->second;
    const auto array = format == DataFormat::npy && datum.is_tensor() ? encode_npy(datum.tensor()) : std::nullopt;
    StagedFile file(paths.emplace_back(fs::path(folder) / (array ? file_stem(port) + ".npy" : port.position + ".pb")));
    file.write(FileImage(array ? *array : encode_datum(datum, port.name, port.type).pieces()));
    file.commit();
  }
  return paths;
}

}  // namespace onnxfix
