#include "runtime/header_search.h"

#include "io/data_layout.h"
#include "legalize/opset_change.h"
#include "schema/ir_version.h"

namespace onnxfix {
namespace {

bool has_external_data(const Model& model) { return !data_file_contents(model).empty(); }

/// y = x + w, with the model's header as the cure would leave it.
Sample probe_with(const Model& model, const HeaderCure& cure) {
  auto probe = std::make_unique<Model>();
  probe->ir_version = cure.ir_version.value_or(model.ir_version.value_or(0));
  probe->opsets = model.opsets;
  if (cure.drops_unused_imports) probe->opsets = {{{"", model.opset().value_or(13)}}};
  if (cure.opset || !probe->opset()) probe->opsets.set("", cure.opset.value_or(13));

  const Shape shape{1, 4, 8, 8};
  const Tensor ones = Tensor::of(shape, Floats(element_count(shape), 1));
  LiteralRef weight = Literal::of(ones);
  if (has_external_data(model) && !cure.embeds_data) weight = DataLayout().append(*weight, "weights");

  Graph& graph = probe->graph();
  graph.name = "probe";
  Value& x = graph.new_value("x");
  Value& w = graph.add_initializer("w", weight);
  x.annotation = w.annotation = {type_of(ones)};
  graph.add_input(x);
  if (probe->ir_version < 4) graph.add_input(w);
  graph.add_output(graph.insert(nullptr, "Add", {&x, &w}).add_output("y"), {type_of(ones)});
  return {std::move(probe), {.feed = {{"x", ones}}}};
}

/// From the least change to the greatest.
std::vector<HeaderCure> cures_to_try(const Model& model) {
  std::vector<HeaderCure> cures{{}, {.drops_unused_imports = true}};
  const int64_t opset = model.opset().value_or(13);
  const int64_t least_ir_version = std::max(ir_version_for_opset(opset), ir_version_for_content(model).version);
  if (least_ir_version < model.ir_version)
    cures.push_back({.drops_unused_imports = true, .ir_version = least_ir_version});
  for (int64_t older = opset - 1; older >= lowest_target_opset; --older) {
    cures.push_back({true, false, older, std::max<int64_t>(ir_version_for_opset(older), 4)});
  }
  if (opset < 13) cures.push_back({true, false, 13, ir_version_for_opset(13)});
  return cures;
}

}  // namespace

std::optional<HeaderCure> find_header_cure(const Model& model, Examiner& examiner) {
  const auto works = [&](const HeaderCure& cure) { return !examiner.fault_in_piece(probe_with(model, cure)); };
  for (HeaderCure cure : cures_to_try(model)) {
    if (works(cure)) return cure;
    cure.embeds_data = has_external_data(model);
    if (cure.embeds_data && works(cure)) return cure;
  }
  return std::nullopt;
}

}  // namespace onnxfix
