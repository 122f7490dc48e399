// Models as text. libonnx's and protobuf's printers round, elide and drop things, so the model is first put in a form
// that they can spell, and the text is then read back and held against it.

#include <google/protobuf/json/json.h>
#include <google/protobuf/text_format.h>
#include <google/protobuf/util/message_differencer.h>
#include <onnx/defs/printer.h>
#include <re2/re2.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <locale>
#include <sstream>

#include "base/error.h"
#include "io/text_format.h"
#include "ir/dispatch.h"

namespace onnxfix {
namespace {

namespace protobuf = google::protobuf;

void for_each_message(protobuf::Message& message, const std::function<void(protobuf::Message&)>& visit) {
  visit(message);
  const protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<const protobuf::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const auto* field : fields) {
    if (!field->message_type()) continue;
    if (!field->is_repeated()) for_each_message(*reflection.MutableMessage(&message, field), visit);
    for (int i = 0; field->is_repeated() && i < reflection.FieldSize(message, field); ++i) {
      for_each_message(*reflection.MutableRepeatedMessage(&message, field, i), visit);
    }
  }
}

template <class Cell, class Field>
void append_cells(const std::string& raw, Field& field) {
  for (size_t offset = 0; offset + sizeof(Cell) <= raw.size(); offset += sizeof(Cell)) {
    Cell cell;
    std::memcpy(&cell, &raw[offset], sizeof cell);
    field.Add(cell);
  }
}

/// ONNX's text form has only lists of numbers.
void spell_as_numbers(onnx::TensorProto& tensor) {
  using enum DataType;
  const auto type = static_cast<DataType>(tensor.data_type());
  const std::string raw = tensor.raw_data();
  tensor.clear_raw_data();
  if (type == float32 || type == complex64) return append_cells<float>(raw, *tensor.mutable_float_data());
  if (type == float64 || type == complex128) return append_cells<double>(raw, *tensor.mutable_double_data());
  if (type == int64) return append_cells<int64_t>(raw, *tensor.mutable_int64_data());
  if (type == uint64) return append_cells<uint64_t>(raw, *tensor.mutable_uint64_data());
  if (type == uint32) return append_cells<uint32_t>(raw, *tensor.mutable_uint64_data());
  const DataType bits = type == int8 || type == int16 || type == int32 ? type
                        : element_size(type) == 2                      ? uint16
                                                                       : uint8;
  dispatch(TypeList<int8_t, int16_t, int32_t, uint8_t, uint16_t>{}, bits,
           [&]<class Cell> { append_cells<Cell>(raw, *tensor.mutable_int32_data()); });
}

template <class Field>
std::string_view bytes_of(const Field& numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), static_cast<size_t>(numbers.size()) * sizeof(*numbers.data())};
}

/// Protobuf's printers have one spelling for all NaNs, and raw bytes keep them apart.
void keep_nans_raw(onnx::TensorProto& tensor) {
  const auto move = [&](auto& numbers) {
    if (std::ranges::none_of(numbers, [](auto number) { return std::isnan(number); })) return;
    tensor.set_raw_data(bytes_of(numbers));
    numbers.Clear();
  };
  move(*tensor.mutable_float_data());
  move(*tensor.mutable_double_data());
}

/// Prints each float with the fewest digits that give it back.
struct ExactFloats : std::num_put<char> {
  using std::num_put<char>::do_put;

  iter_type do_put(iter_type out, std::ios_base&, char, double number) const override {
    const bool fits_float =
        std::abs(number) <= std::numeric_limits<float>::max() && static_cast<float>(number) == number;
    // libonnx's parser takes a subnormal number only if it needs no rounding, so that gets all its digits.
    const int kind = fits_float ? std::fpclassify(static_cast<float>(number)) : std::fpclassify(number);
    if (kind == FP_SUBNORMAL) return fmt::format_to(out, "{:.767g}", number);
    // The parser would take a whole number in an attribute for an integer.
    if (std::abs(number) < 1e16 && std::trunc(number) == number) return fmt::format_to(out, "{:.1f}", number);
    // A stream widens a float to double. If this was a double, a float's digits would be too few.
    if (fits_float && !has_doubles) return fmt::format_to(out, "{}", static_cast<float>(number));
    return fmt::format_to(out, "{}", number);
  }

  bool has_doubles = false;
};

/// libonnx prints no elements for types such as float16, although it parses them. So such a tensor passes as int32,
/// with its type as a first, negative dim, and the text is corrected afterwards.
void disguise_as_int32(protobuf::Message& message) {
  auto* tensor = protobuf::DynamicCastMessage<onnx::TensorProto>(&message);
  const auto type = static_cast<DataType>(tensor ? tensor->data_type() : 0);
  if (!is_known(type) || !(is_narrow_float(type) || (is_integer(type) && bit_width(type) < 8))) return;
  tensor->add_dims(-tensor->data_type());
  std::rotate(tensor->mutable_dims()->begin(), tensor->mutable_dims()->end() - 1, tensor->mutable_dims()->end());
  tensor->set_data_type(onnx::TensorProto::INT32);
}

std::string print_onnx_text(onnx::ModelProto model, bool has_doubles) {
  for_each_message(model, disguise_as_int32);
  auto* floats = new ExactFloats;  // The locale owns it.
  floats->has_doubles = has_doubles;
  std::ostringstream stream;
  stream.imbue(std::locale(std::locale::classic(), floats));
  stream << model << '\n';
  std::string text = std::move(stream).str();
  for (auto type = static_cast<int>(DataType::float16); is_known(static_cast<DataType>(type)); ++type) {
    const std::string name(format_as(static_cast<DataType>(type)));
    RE2::GlobalReplace(&text, fmt::format(R"(int32\[-{}\])", type), name);
    RE2::GlobalReplace(&text, fmt::format(R"(int32\[-{},)", type), name + "[");
  }
  return text;
}

std::string print(const onnx::ModelProto& model, Format format, bool has_doubles) {
  if (format == Format::onnx_text) return print_onnx_text(model, has_doubles);
  std::string text;
  const bool printed = format == Format::textproto
                           ? protobuf::TextFormat::PrintToString(model, &text)
                           : protobuf::json::MessageToJsonString(
                                 model, &text, {.add_whitespace = true, .preserve_proto_field_names = true})
                                 .ok();
  if (!printed) throw FileError("a name in it is not UTF-8");
  return text;
}

std::string float_bits(onnx::ModelProto& model) {
  std::string bits;
  for_each_message(model, [&](protobuf::Message& message) {
    if (const auto* tensor = protobuf::DynamicCastMessage<onnx::TensorProto>(&message)) {
      bits.append(bytes_of(tensor->float_data())).append(bytes_of(tensor->double_data()));
    } else if (const auto* attribute = protobuf::DynamicCastMessage<onnx::AttributeProto>(&message)) {
      bits.append(bytes_of(attribute->floats())).append(std::to_string(std::bit_cast<uint32_t>(attribute->f())));
    }
  });
  return bits;
}

void require_nothing_lost(onnx::ModelProto& model, const std::string& text, Format format) {
  onnx::ModelProto again;
  if (!again.ParseFromString(text_to_binary(text, format))) throw FileError("it doesn't read back");
  protobuf::util::DefaultFieldComparator numbers;
  numbers.set_treat_nan_as_equal(true);
  std::string report;
  protobuf::util::MessageDifferencer differencer;
  differencer.set_field_comparator(&numbers);
  differencer.set_message_field_comparison(protobuf::util::MessageDifferencer::EQUIVALENT);
  differencer.ReportDifferencesToString(&report);
  if (!differencer.Compare(model, again)) {
    const size_t field = report.find(' ') + 1;
    throw FileError("it would lose {}", report.substr(field, report.find(':', field) - field));
  }
  if (float_bits(model) != float_bits(again)) throw FileError("it would lose the exact bits of a NaN");
}

}  // namespace

std::string binary_to_text(std::string_view binary, Format format) try {
  onnx::ModelProto model;
  if (!model.ParseFromString(binary)) throw FileError("protobuf can't parse it");
  bool has_doubles = false;
  for_each_message(model, [&](protobuf::Message& message) {
    if (!message.GetReflection()->GetUnknownFields(message).empty()) {
      throw FileError("it would lose an unknown field of {}", message.GetTypeName());
    }
    auto* tensor = protobuf::DynamicCastMessage<onnx::TensorProto>(&message);
    if (!tensor) return;
    format == Format::onnx_text ? spell_as_numbers(*tensor) : keep_nans_raw(*tensor);
    has_doubles |= tensor->double_data_size() > 0;
  });
  std::string text = print(model, format, has_doubles);
  require_nothing_lost(model, text, format);
  return text;
} catch (const FileError& error) {
  throw FileError("this text format can't hold the model: {}; write {} instead", error.what(),
                  format == Format::textproto ? ".onnx" : ".textproto or .onnx");
}

}  // namespace onnxfix
