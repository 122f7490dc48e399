#include "base/text.h"
#include "reshape/freeing.h"

namespace onnxfix {
namespace {

/// The one batch at which this Reshape makes sense, if its data begins with the dim and its target with a number.
std::optional<int64_t> baked_size(const Node& node, const Dim& batch, Analysis& analysis) {
  if (!node.is("Reshape") || !node.input(0) || !node.input(1)) return std::nullopt;
  const Type& data = analysis.type(*node.input(0));
  if (data.rank() < 2 || data.dims->front() != batch) return std::nullopt;
  const auto numbers = analysis.ints(node.input(1));
  const Dims target =
      numbers ? Dims(std::from_range, *numbers) : analysis.facts(*node.input(1)).elements.value_or(Dims{});
  if (target.empty() || target[0].size < 1) return std::nullopt;
  // A 1 that is read from the shape of a tensor is the size of another axis, and no traced batch.
  const Node* list = node.input(1)->producer();
  if (list && list->is("Concat") && list->input(0) && !evaluate_constant(*list->input(0))) return std::nullopt;

  const auto sample = Type::tensor(data.element, Dims(data.dims->begin() + 1, data.dims->end())).static_shape();
  if (!sample || !numbers || std::ranges::min(*numbers) < 1 || element_count(*sample) == 0) {
    return target[0].size == 1 ? target[0].size : std::nullopt;
  }
  const auto [size, rest] = std::div(element_count(*numbers), element_count(*sample));
  return rest == 0 ? std::optional(size) : std::nullopt;
}

/// Whether an option asks for another batch than the baked one.
bool is_asked_for(const std::string& symbol, const std::vector<InputAxis>& axes, int64_t baked,
                  const Conversions& conversions) {
  if (const auto size = conversions.set_dims.find(symbol); size != conversions.set_dims.end())
    return size->second != baked;
  return std::ranges::any_of(axes, [&](const InputAxis& one) {
    const auto dims = conversions.set_shapes.find(one.input->name);
    return dims != conversions.set_shapes.end() && !dims->second.empty() && dims->second[0].size != baked;
  });
}

void find_baked_batch(Model& model, Rewriter& rewriter) try {
  std::map<std::string, std::vector<InputAxis>> batches;
  for (Value* input : required_inputs(model.graph())) {
    const Type& type = rewriter.analysis.type(*input);
    if (type.rank() >= 2 && !type.size(0)) batches[type.dims->front().symbol].push_back({input, 0});
  }
  for (const Node* node : batches.empty() ? std::vector<Node*>{} : nodes_within(model.graph())) {
    const Type data = node->is("Reshape") && node->input(0) ? rewriter.analysis.type(*node->input(0)) : Type{};
    const auto batch = data.rank() >= 2 ? batches.find(data.dims->front().symbol) : batches.end();
    const auto size =
        batch != batches.end() ? baked_size(*node, Dim::named(batch->first), rewriter.analysis) : std::nullopt;
    if (!size) continue;
    const auto [symbol, axes] = *batch;
    batches.erase(batch);
    if (!counts_samples(symbol, 0, data.dims->size())) continue;
    Freeing freeing(rewriter,
                    {{.name = symbol.empty() ? "batch" : symbol, .axes = axes, .old_size = *size, .is_batch = true}});
    if (freeing.edited_nodes().empty()) continue;

    Report report = rewriter.report(*freeing.edited_nodes().front(), "'{}' takes any batch, but {} is baked into {}",
                                    axes[0].input->name, *size, counted(freeing.edited_nodes().size(), "node"));
    if (const auto& blockers = freeing.blockers(); !blockers.empty()) {
      report.help("it can't be freed, since at {}, {}", location(*blockers[0].node), blockers[0].reason);
      continue;
    }
    if (is_asked_for(symbol, axes, *size, rewriter.conversions)) report.safety(Safety::safe);
    if (report.fix([&] { freeing.apply(); })) return;
  }
} catch (const Unsupported&) {
  return;  // Sizes that can't be followed, such as those that overflow, show no baked batch.
}

}  // namespace

extern const Rule hardcoded_batch{
    .name = "hardcoded-batch",
    .summary =
        "An input has a dynamic batch, but the batch at which the model was traced is frozen in Reshape targets. "
        "Another batch fails, or mixes the samples.",
    .symptom =
        "The input tensor cannot be reshaped to the requested shape. Input shape:{8,255,52,52}, requested "
        "shape:{1,3,85,52,52}",
    .remedy = "Rewrite the entries that carry the batch. A batch must then give what its samples give one by one.",
    .phase = Phase::sizes,
    .severity = Severity::warning,
    .safety = Safety::unsafe,
    .needs_types = true,
    .on_model = find_baked_batch};

}  // namespace onnxfix
