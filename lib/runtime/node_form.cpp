#include "runtime/node_form.h"

#include <ranges>

#include "io/encode.h"

namespace onnxfix {
namespace {

/// Runtimes go wrong on 0, on 1, on negative numbers and on those beyond 32 bits. Other numbers are all alike to them.
char class_of(int64_t number) {
  constexpr int64_t huge = int64_t{1} << 30;
  if (number <= -huge || number >= huge) return number < 0 ? 'L' : 'H';
  return number < -1 ? 'n' : number > 1 ? 'p' : "-01"[number + 1];
}

std::string form_of_operand(const Value& operand, Role role, const Sample& sample) {
  Analysis& analysis = sample.analysis();
  const LiteralRef constant = analysis.facts(operand).constant;
  const Tensor* data = sample.data(operand);
  if (!constant && !data) return format_as(analysis.type(operand));

  std::string form = fmt::format("{} {} {} ", constant ? constant->type : data->type(), constant != nullptr,
                                 analysis.type(operand).static_shape().has_value());
  for (const int64_t dim : constant ? constant->shape() : data->shape()) form += class_of(dim);
  constexpr int64_t longest_list = 16;
  if (!constant || !is_integer(constant->type) || element_count(constant->shape()) > longest_list) return form;
  form += '=';
  for (const int64_t number : constant->load().ints()) {
    form += role == Role::axes ? std::to_string(number) : std::string(1, class_of(number));
  }
  return form;
}

}  // namespace

std::string form_of(const Node& node, const Sample& sample) {
  std::string form = fmt::format("{} {}", node.op(), node.opset().value_or(0));
  for (const Attribute& attribute : node.attributes()) form += encode_attribute(attribute, Weights::left_out).flatten();
  for (const auto [index, input] : std::views::enumerate(node.inputs())) {
    form += fmt::format("({})", input ? form_of_operand(*input, traits_of(node).role(index), sample) : "");
  }
  for (const Value* output : node.outputs()) form += output && !output->uses().empty() ? '+' : '_';
  return form;
}

}  // namespace onnxfix
