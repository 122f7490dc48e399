// Models as text. No text format has a place for everything, so the text is read back and held against the model.

#include <google/protobuf/json/json.h>
#include <google/protobuf/text_format.h>
#include <google/protobuf/util/message_differencer.h>

#include <onnx/onnx_pb.h>
#include <bit>
#include <cmath>

#include "base/error.h"
#include "io/decode.h"
#include "io/encode.h"
#include "io/onnx_text.h"
#include "io/text_format.h"
#include "ir/walk.h"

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

std::string print_with_protobuf(const onnx::ModelProto& model, Format format) {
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

void require_known_fields(onnx::ModelProto& model) {
  for_each_message(model, [](const protobuf::Message& message) {
    if (message.GetReflection()->GetUnknownFields(message).empty()) return;
    throw FileError("it would lose an unknown field of {}", message.GetTypeName());
  });
}

void require_same_fields(onnx::ModelProto& model, onnx::ModelProto& again) {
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

onnx::ModelProto parse_model(std::string_view binary) {
  onnx::ModelProto model;
  if (!model.ParseFromString(binary)) throw FileError("protobuf can't parse it");
  return model;
}

/// Takes the numbers out of a model's tensors, and returns them.
std::vector<Literal> take_numbers(Model& model) {
  std::vector<Literal> tensors;
  rewrite_literals(model, [&](const Literal& literal, const std::string&) {
    auto emptied = std::make_shared<Literal>(tensors.emplace_back(literal));
    emptied->payloads.clear();
    return emptied;
  });
  return tensors;
}

/// The syntax has only lists of numbers, so a tensor comes back in another encoding. Its content is what counts.
std::string to_onnx_text(std::string_view binary) {
  const std::unique_ptr<Model> model = decode_model(Bytes(std::string(binary)));
  std::string text = exact_text.model(*model);
  const std::unique_ptr<Model> again = decode_model(Bytes(text_to_binary(text, Format::onnx_text)));
  const std::vector<Literal> tensors = take_numbers(*model);
  const std::vector<Literal> tensors_again = take_numbers(*again);
  onnx::ModelProto rest = parse_model(encode_model(*model).flatten());
  onnx::ModelProto rest_again = parse_model(encode_model(*again).flatten());
  require_known_fields(rest);
  require_same_fields(rest, rest_again);
  if (!std::ranges::equal(tensors, tensors_again, same_content)) {
    throw FileError("it would lose the exact bits of a NaN");
  }
  return text;
}

std::string to_protobuf_text(std::string_view binary, Format format) {
  onnx::ModelProto model = parse_model(binary);
  require_known_fields(model);
  for_each_message(model, [](protobuf::Message& message) {
    if (auto* tensor = protobuf::DynamicCastMessage<onnx::TensorProto>(&message)) keep_nans_raw(*tensor);
  });
  std::string text = print_with_protobuf(model, format);
  onnx::ModelProto again = parse_model(text_to_binary(text, format));
  require_same_fields(model, again);
  return text;
}

}  // namespace

std::string binary_to_text(std::string_view binary, Format format) try {
  return format == Format::onnx_text ? to_onnx_text(binary) : to_protobuf_text(binary, format);
} catch (const FileError& error) {
  throw FileError("this text format can't hold the model: {}; write {} instead", error.what(),
                  format == Format::textproto ? ".onnx" : ".textproto or .onnx");
}

}  // namespace onnxfix
