#include <array>

#include "base/text.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

/// `Relu` from `('Relu',)`, `['Relu']` or `b'Relu'`.
std::string_view unwrapped(std::string_view name) {
  constexpr std::string_view wrapping = "()[]'\", \t\r\n";
  const auto strip = [&] { name.remove_prefix(std::min(name.size(), name.find_first_not_of(wrapping))); };
  strip();
  if (name.size() > 2 && (name[0] == 'b' || name[0] == 'u') && (name[1] == '\'' || name[1] == '"'))
    name.remove_prefix(1);
  strip();
  return name.substr(0, name.find_last_not_of(wrapping) + 1);
}

/// Whether NumPy or PyTorch has a function of this name that takes the same operands and does something else.
/// torch.gather is GatherElements, and sum(x) adds up the elements.
bool has_false_friend(const Node& node, const std::string& type) {
  constexpr std::array always{"ArgMax",  "ArgMin", "Flatten", "Gather", "HardSigmoid",
                              "NonZero", "Pad",    "Resize",  "Split"};
  constexpr std::array reductions{"Max", "Mean", "Min", "Sum"};
  if (type == "Softmax" || type == "LogSoftmax") return node.opset() < 13;
  return std::ranges::contains(always, type) || (std::ranges::contains(reductions, type) && node.inputs().size() == 1);
}

void restore_name(Node& node, Rewriter& rewriter) {
  if (!schema_versions(node.op()).empty() || !newest_opset(node.op().domain)) return;
  const std::string bare(unwrapped(node.op().type));
  Strings fitting = op_types(node.op().domain);
  std::erase_if(fitting, [&, lower = lower_case(bare)](const std::string& type) { return lower_case(type) != lower; });
  if (fitting.size() != 1 || rewriter.model.find_function({bare, node.op().domain})) return;
  const OpName op{fitting.front(), node.op().domain};
  // A custom op may share a name with a standard one but for case. Then its form gives it away.
  const auto fits = [&](const Schema& schema) { return !schema.misfit(node); };
  if (rewriter.model.find_function(op) || std::ranges::none_of(schema_versions(op), fits)) return;
  Report report = rewriter.report(node, "the op type {} means {}", node.op().type, op.type);
  if (bare != op.type && has_false_friend(node, op.type)) {
    report.unsafe().help("it may be a framework's function of that name, which computes something else");
  }
  report.fix([&] { node.set_op(op); });
}

}  // namespace

extern const Rule mangled_op_name{
    .name = "mangled-op-name",
    .summary = "An op type was written as a Python tuple, list or bytes object, or in the wrong case.",
    .symptom = "No Op registered for ('Relu',) with domain_version of 13",
    .remedy =
        "Write the plain name, if exactly one op fits and no local function has it. That is unsafe for names like "
        "gather and sum, which mean something else in PyTorch.",
    .meaning = Meaning::supplied,
    .handles_references = true,
    .on_node = restore_name};

}  // namespace onnxfix
