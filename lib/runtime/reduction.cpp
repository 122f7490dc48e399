#include "runtime/reduction.h"

#include <ranges>
#include <set>

#include "ir/cast.h"
#include "ir/clone.h"
#include "trial/signals.h"

namespace onnxfix {
namespace {

/// A longer constant is taken for a weight. Shorter ones are sizes, axes and factors, which a node needs as they are.
constexpr int64_t longest_setting = 8;

void make_anonymous(Model& model) {
  model.extra = {};
  model.producer_name = "onnxfix reduce";
  model.producer_version.clear();
  std::map<std::string, std::string> dim_names;
  const auto clear = [&](Annotation& annotation) {
    annotation.extra = {};
    for (Dim& dim : annotation.type.dims ? std::span(*annotation.type.dims) : std::span<Dim>{}) {
      if (dim.symbol.empty()) continue;
      dim = Dim::named(dim_names.try_emplace(dim.symbol, fmt::format("d{}", dim_names.size())).first->second);
    }
  };
  size_t values = 0;
  for (Graph* graph : all_graphs(model)) {
    graph->name = "reduced";
    graph->extra = {};
    graph->stray_annotations.clear();
    for (Node& node : graph->nodes()) {
      node.name.clear();
      node.extra = {};
    }
    for (Value* value : defined_values(*graph)) {
      value->name = fmt::format("v{}", values++);
      if (value->annotation) clear(*value->annotation);
    }
    for (size_t i = 0; i < graph->outputs().size(); ++i) clear(graph->output_annotation(i));
  }
}

/// Floats are positive if all the real ones are, as a variance must be. Integers may be indices, so they stay small.
Tensor made_up_like(const Tensor& real, const Shape& shape, std::mt19937_64& random) {
  if (real.type() == DataType::string) return {DataType::string, shape};
  const bool has_negatives = std::ranges::any_of(real.doubles(), [](double number) { return number < 0; });
  const NumberRange range = !is_float(real.type()) ? NumberRange{0, 2}
                            : has_negatives        ? NumberRange{-1, 1}
                                                   : NumberRange{0.5, 1.5};
  return cast(make_signal(shape, std::array{range}, Texture::noise, random), real.type());
}

/// The piece with made-up weights and inputs, and with some of its sizes replaced wherever they stand.
Sample variant_of(const Sample& piece, const std::map<int64_t, int64_t>& smaller) {
  const auto shrunk = [&](Ints sizes) {
    for (int64_t& size : sizes) size = smaller.contains(size) ? smaller.at(size) : size;
    return sizes;
  };
  std::mt19937_64 random(piece.model().node_ids());  // Any seed will do that is the same in each run.
  std::unique_ptr<Model> model = clone(piece.model());
  rewrite_literals(*model, [&](const Literal& literal, const std::string&) {
    const Tensor real = literal.load();
    if (real.size() > longest_setting) return Literal::of(made_up_like(real, shrunk(real.shape()), random));
    return Literal::of(real.type() == DataType::int64 ? Tensor::of(real.shape(), shrunk(real.ints())) : real);
  });

  Graph& graph = model->graph();
  const auto shrink = [&](Type& type) {
    for (Dim& dim : type.dims ? std::span(*type.dims) : std::span<Dim>{}) {
      if (dim.size) dim = shrunk({*dim.size}).front();
    }
  };
  std::map<const Value*, Tensor> fed;
  for (Value* input : graph.inputs()) {
    if (input->annotation) shrink(input->annotation->type);
    if (!piece.inputs.feed.contains(input->name)) continue;
    const Tensor& real = piece.inputs.feed.at(input->name).tensor();
    const bool is_setting = !is_float(real.type()) && real.size() <= longest_setting;
    fed.emplace(input, is_setting ? real : made_up_like(real, shrunk(real.shape()), random));
  }
  for (size_t i = 0; i < graph.outputs().size(); ++i) shrink(graph.output_annotation(i).type);
  make_anonymous(*model);
  TestInputs inputs;
  for (const auto& [input, data] : fed) inputs.feed[input->name] = data;
  return {std::move(model), std::move(inputs)};
}

/// The largest first.
std::set<int64_t, std::greater<>> large_sizes_in(const Sample& piece) {
  std::set<int64_t, std::greater<>> sizes;
  for_each_literal(piece.model(),
                   [&](const Literal& literal, const std::string&) { sizes.insert_range(literal.shape()); });
  for (const Datum& datum : piece.inputs.feed | std::views::values) sizes.insert_range(datum.tensor().shape());
  std::erase_if(sizes, [](int64_t size) { return size <= longest_setting; });
  return sizes;
}

/// The output sizes follow from those of the inputs in any way, so they are declared as a run gives them.
Sample with_outputs_as_they_come(const Sample& variant) {
  std::unique_ptr<Model> model = clone(variant.model());
  for (const auto [index, output] : std::views::enumerate(variant.outputs)) {
    Type& declared = model->graph().output_annotation(index).type;
    if (output.is_tensor() && declared.static_shape()) declared = type_of(output);
  }
  return {std::move(model), variant.inputs};
}

}  // namespace

FaultyStretch reduced(const Sample& sample, const Fault& fault, Examiner& examiner) {
  const std::optional<FaultyStretch> stretch = first_faulty_stretch(sample, examiner);
  const Sample& piece = stretch ? stretch->piece : sample;
  const Fault::Kind kind = stretch ? stretch->fault.kind : fault.kind;
  const auto attempt = [&](const std::map<int64_t, int64_t>& smaller) -> std::optional<FaultyStretch> {
    Sample variant = with_outputs_as_they_come(variant_of(piece, smaller));
    // One that our executor can no longer run would fail there for reasons of its own.
    if (!piece.outputs.empty() && variant.outputs.empty()) return std::nullopt;
    const std::optional<Fault> found = examiner.fault_in_piece(variant);
    if (!found || found->kind != kind) return std::nullopt;
    return FaultyStretch{std::move(variant), *found};
  };

  std::map<int64_t, int64_t> smaller;
  if (!attempt(smaller)) throw Unsupported("the fault doesn't show with made-up weights and inputs");
  for (const int64_t size : large_sizes_in(piece)) {
    // A window or a group may need more than the smallest size.
    for (const int64_t replacement : {2, 4, 8, 16}) {
      smaller[size] = replacement;
      if (replacement < size && attempt(smaller)) break;
      smaller.erase(size);
    }
  }
  return *attempt(smaller);
}

}  // namespace onnxfix
