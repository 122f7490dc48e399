#include "io/test_data.h"

#include <re2/re2.h>

#include <filesystem>
#include <ranges>
#include <set>

#include "base/text.h"
#include "io/datum_proto.h"
#include "io/model_file.h"
#include "io/npy.h"
#include "io/paths.h"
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

  void put(TestData& data, Datum datum) const {
    if (is_input && datum.is_tensor()) datum = from_numpy_default(datum.tensor(), type.element);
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

std::string extension_of(const fs::path& file) { return lower_case(file.extension().string()); }

bool is_tensor_file(const fs::path& file) {
  const std::string extension = extension_of(file);
  return extension == ".npy" || extension == ".npz" || (extension == ".pb" && !peek_at_model(file));
}

std::vector<const Port*> required_ports_for(const std::string& name, const std::vector<Port>& ports) {
  const auto found = ports_for(name, ports);
  if (!found.empty()) return found;
  const Strings names(std::from_range, ports | std::views::transform(&Port::name));
  throw FileError("'{}' is none of the model's inputs and outputs: {}", name, quoted_list(names));
}

void add_array(TestData& data, const std::string& name, const Tensor& array, const std::vector<Port>& ports) {
  for (const Port* port : required_ports_for(name, ports)) port->put(data, array);
}

/// A numbered file belongs to the port that its content names, and otherwise to the one at its position.
std::vector<const Port*> ports_for_proto(const std::string& stem, const wire::Message& message,
                                         const std::vector<Port>& ports) {
  if (!is_position(stem)) return required_ports_for(stem, ports);
  auto port = std::ranges::find_if(ports, [&](const Port& port) {
    return port.is_input == stem.starts_with("in") && port.name == decode_datum_name(message, port.type.kind);
  });
  if (port == ports.end()) port = std::ranges::find(ports, stem, &Port::position);
  if (port == ports.end()) throw FileError("the model has no such {}", stem.substr(0, stem.find('_')));
  return {&*port};
}

void add_file(TestData& data, const fs::path& file, const std::vector<Port>& ports) {
  const std::string stem = file.stem();
  if (extension_of(file) == ".npy") return add_array(data, stem, decode_npy(Bytes::map(file)), ports);
  if (extension_of(file) == ".npz") {
    for (const auto& [name, array] : decode_npz(Bytes::map(file))) add_array(data, name, array, ports);
    return;
  }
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

/// Without the hidden ones. macOS leaves the attributes of x.npy in ._x.npy, and in an archive under __MACOSX.
std::set<fs::path> visible_entries(const fs::path& folder) {
  std::error_code error;
  std::set<fs::path> entries(fs::directory_iterator(folder, error), {});
  if (error) throw FileError("can't read {}: {}", folder.string(), error.message());
  std::erase_if(entries,
                [](const fs::path& entry) { return is_hidden(entry.filename()) || entry.filename() == "__MACOSX"; });
  return entries;
}

void require_no_tensor_files(const fs::path& folder) {
  for (const fs::path& entry : visible_entries(folder)) {
    if (fs::is_directory(fs::symlink_status(entry))) {
      require_no_tensor_files(entry);
    } else if (is_tensor_file(entry)) {
      throw FileError("{} would not be used; move it away, or into a folder named test_data_set_N", entry.string());
    }
  }
}

/// A file such as `y.pt` was meant as the data for `y`, unless another file has that.
void require_not_meant_as_data(const fs::path& file, const TestData& data, const std::vector<Port>& ports) {
  for (const Port* port : ports_for(file.stem(), ports)) {
    if (data.inputs.contains(port->name) || data.outputs.contains(port->name) || peek_at_model(file)) continue;
    throw FileError("can't use {} for '{}'; save it as .npy or .pb, or move it away", file.string(), port->name);
  }
}

bool is_empty_set(const TestData& data) { return data.inputs.empty() && data.outputs.empty(); }

/// The folder's own files are one set, and each of its test_data_set_N is another. There is at least one.
std::vector<TestData> read_folder(const fs::path& folder, const std::vector<Port>& ports) {
  static const RE2 set_name(R"((?i)test_data_set_\d+)");
  std::vector<TestData> sets;
  TestData own{.name = folder.filename()};
  std::vector<fs::path> others;
  for (const fs::path& entry : visible_entries(folder)) {
    if (RE2::FullMatch(entry.filename().string(), set_name)) {
      sets.append_range(read_folder(entry, ports));
    } else if (std::error_code dangling; fs::is_directory(entry, dangling)) {
      require_no_tensor_files(entry);
    } else if (is_tensor_file(entry)) {
      reading(entry, [&] { add_file(own, entry, ports); });
    } else {
      others.push_back(entry);
    }
  }
  if (sets.empty()) {
    for (const fs::path& file : others) require_not_meant_as_data(file, own, ports);
    if (is_empty_set(own)) throw FileError("{} holds no input_N.pb, output_N.pb or NAME.npy", folder.string());
  }
  if (!is_empty_set(own)) sets.push_back(std::move(own));
  return sets;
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

std::vector<TestData> read_test_data(const std::string& path, const Graph& graph) {
  const std::vector<Port> ports = ports_of(graph);
  if (extension_of(path) == ".npz") {
    TestData data;
    reading(path, [&] { add_file(data, path, ports); });
    if (is_empty_set(data)) throw FileError("{} holds no arrays", path);
    return {data};
  }
  std::vector<TestData> sets = read_folder(path, ports);
  if (sets.size() == 1) sets.front().name.clear();
  return sets;
}

Tensor from_numpy_default(const Tensor& array, DataType type) {
  if (array.type() == DataType::float64 && is_float(type)) return cast(array, type);
  if (array.type() != DataType::int64 || !(is_float(type) || is_integer(type))) return array;
  const Tensor converted = cast(array, type);
  return cast(converted, DataType::int64) == array ? converted : array;
}

bool is_datum_file(const std::string& file_or_values) {
  return extension_of(file_or_values) == ".npy" || extension_of(file_or_values) == ".pb";
}

Datum read_datum(const std::string& file_or_values, const Type& declared) {
  if (const std::string& file = file_or_values; is_datum_file(file)) {
    return reading(file, [&] -> Datum {
      if (extension_of(file) == ".npy") return from_numpy_default(decode_npy(Bytes::map(file)), declared.element);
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

Strings save_test_data(const std::string& folder, const TestData& data, const Graph& graph, DataFormat format,
                       const Readers& readers) {
  Strings paths;
  for (const Port& port : ports_of(graph)) {
    const Feed& feed = port.is_input ? data.inputs : data.outputs;
    const auto entry = feed.find(port.name);
    if (entry == feed.end()) continue;
    const Datum& datum = entry->second;
    const auto array = format == DataFormat::npy && datum.is_tensor() ? encode_npy(datum.tensor()) : std::nullopt;
    paths.push_back(fs::path(folder) / (array ? file_stem(port) + ".npy" : port.position + ".pb"));
    write_file({paths.back(), FileImage(array ? *array : encode_datum(datum, port.name, port.type).pieces()), readers});
  }
  return paths;
}

}  // namespace onnxfix
