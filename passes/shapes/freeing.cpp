#include "passes/shapes/freeing.h"

#include <numeric>

#include "base/text.h"
#include "exec/executor.h"
#include "exec/layout.h"
#include "passes/types/operand_types.h"
#include "verify/sizing.h"

namespace onnxfix {
namespace {

using Kind = SizeEdit::Kind;

/// The second size is this many times the first. A prime that models have no use for makes our axis recognisable.
constexpr int64_t growth = 13;

bool counts_samples(const std::string& symbol, size_t axis) {
  const std::string name = lower_case(symbol);
  const auto is_mentioned = [&](const char* word) { return name.contains(word); };
  return is_mentioned("batch") ||
         (axis == 0 && std::ranges::none_of(std::array{"seq", "len", "time", "frame"}, is_mentioned));
}

/// Whether all slices along the axis are the same, so that any number of them would be.
bool is_uniform(const Value& value, size_t axis, Analysis& analysis) {
  const Node* node = value.producer();
  if (analysis.type(value).size(static_cast<int64_t>(axis)) == 1 || (node && node->is("ConstantOfShape"))) return true;
  if (node && node->is("Expand")) {
    const int64_t from_end = static_cast<int64_t>(axis) - *analysis.type(value).rank();
    const Type& source = analysis.type(*node->input(0));
    if (source.dims && (-from_end > source.rank() || source.size(from_end) == 1)) return true;
  }
  try {
    const Tensor tensor = Executor().evaluate(std::array{&value}, {}).front().tensor();
    return broadcast_to(slice(tensor, static_cast<int64_t>(axis), 0, 1), tensor.shape()) == tensor;
  } catch (const Invalid&) {
    return false;  // It depends on an input.
  }
}

}  // namespace

Freeing::Freeing(Rewriter& rewriter, std::vector<InputAxis> axes, int64_t size, std::string symbol)
    : rewriter_(rewriter),
      axes_(std::move(axes)),
      size_(size),
      other_size_(size * growth),
      symbol_(std::move(symbol)),
      is_batch_(counts_samples(symbol_, axes_.front().axis)) {
  assume_inputs();
  trace(rewriter.model.graph());
}

/// The model's other dynamic dims get the first sizes that suit it.
void Freeing::assume_inputs() {
  const Graph& graph = rewriter_.model.graph();
  for (const int64_t extent : {224, 64, 32, 8}) {
    ShapeChooser chooser({.extent = extent, .past = extent / 2}, {{symbol_, size_}});
    for (const Value* input : required_inputs(graph)) {
      const Type& type = rewriter_.analysis.type(*input);
      if (!type.is_tensor() || !type.dims) continue;
      Shape old = chooser.choose(*type.dims);
      Shape other = old;
      for (const auto& [carrier, axis] : axes_) {
        if (carrier == input) std::tie(old[axis], other[axis]) = std::pair(size_, other_size_);
      }
      old_.assume(*input, {Type::tensor(type.element, old)});
      other_.assume(*input, {Type::tensor(type.element, other)});
    }
    old_.refresh(graph);
    if (std::ranges::none_of(graph.nodes(), [&](const Node& node) { return old_.conflict(node).has_value(); })) return;
  }
}

void Freeing::trace(Graph& graph) {
  for (Node& node : graph.nodes()) {
    other_.refresh(node);
    for (Graph* subgraph : node.subgraphs()) trace(*subgraph);
    if (!node.subgraphs().empty()) other_.refresh(node);
    // What fails behind a blocker says nothing new.
    const size_t known = blockers_.size();
    const bool is_behind =
        std::ranges::any_of(node.inputs(), [&](const Value* input) { return input && blocked_.contains(input); });
    if (!is_behind && node.output() && !old_.conflict(node)) trace(node);
    if (is_behind || blockers_.size() > known) blocked_.insert_range(node.outputs());
  }
}

void Freeing::trace(Node& node) {
  const bool handled = node.is("Reshape")  ? trace_reshape(node)
                       : node.is("Expand") ? other_.conflict(node) && trace_sizes(node, 1)
                       : node.is("Resize") ? trace_sizes(node, 3)
                       : node.is("Slice")  ? trace_slice(node)
                                           : stretch_operands(node);
  if (!handled) check(node);
}

std::vector<size_t> Freeing::varying_axes(const Value* value) {
  std::vector<size_t> axes;
  if (!value || !old_.type(*value).dims || old_.type(*value).rank() != other_.type(*value).rank()) return axes;
  for (size_t axis = 0; const Dim& old : *old_.type(*value).dims) {
    const Dim& other = (*other_.type(*value).dims)[axis];
    if (old.size > 0 && other.size && old != other) axes.push_back(axis);
    ++axis;
  }
  return axes;
}

void Freeing::assume_shape(const Value& value, const Shape& shape) {
  other_.assume(value, {Type::tensor(old_.element(value), shape)});
}

bool Freeing::trace_reshape(Node& node) {
  const std::vector<size_t> varying = varying_axes(node.input(0));
  const auto from = old_.type(*node.input(0)).static_shape();
  const auto grown = other_.type(*node.input(0)).static_shape();
  const auto to = old_.type(*node.output()).static_shape();
  const auto target = other_.ints(node.input(1));
  if (varying.empty() || !from || !grown || !to || element_count(*from) == 0 || element_count(*to) == 0) return false;
  const auto as_it_is = other_.conflict(node) ? std::nullopt : other_.type(*node.output()).static_shape();
  const bool runs = as_it_is && element_count(*as_it_is) == element_count(*grown);
  if (!target) return false;
  const bool is_computed = target != old_.ints(node.input(1));

  Shape meant = *to;
  std::map<size_t, size_t> sources;
  for (const size_t axis : varying) {
    const int64_t outer = outer_factors_.contains((*grown)[axis]) ? outer_factors_[(*grown)[axis]] : 1;
    const int64_t offset = element_count(std::span(*from).first(axis)) * outer;
    const auto follows = [&](size_t i) { return runs && (*as_it_is)[i] != (*to)[i]; };
    std::optional<size_t> preferred =
        !runs && axis < to->size() && (*to)[axis] == (*from)[axis] ? std::optional(axis) : std::nullopt;
    for (size_t i = to->size(); i-- > 0;) preferred = follows(i) && !sources.contains(i) ? i : preferred;
    const auto place = axis_after_reshape(*to, offset, std::gcd((*from)[axis], size_), preferred);
    if (!place || (meant[*place] * (*grown)[axis]) % (*from)[axis] != 0) {
      if (runs) return true;
      blockers_.emplace_back(
          &node, fmt::format("Reshape spreads the axis of {} over several of {}", to_string(*from), to_string(*to)));
      other_.assume(*node.output(), {Type::tensor(old_.element(*node.output()))});
      return true;
    }
    meant[*place] = meant[*place] * (*grown)[axis] / (*from)[axis];
    sources[*place] = axis;
    outer_factors_[meant[*place]] = offset / element_count(std::span(*to).first(*place));
  }
  if (runs && (is_computed || as_it_is == meant)) return true;

  const bool copies = !node.attributes().flag("allowzero");
  bool infers = std::ranges::contains(*target, -1);
  for (const auto& [place, axis] : sources) {
    const int64_t entry = (*target)[place];
    if (entry == meant[place] || entry == -1 || (entry == 0 && place == axis)) continue;
    SizeEdit edit{Kind::scale_entry, {&node, 1}, place, target->size()};
    if (copies && place == axis && (*from)[axis] == (*to)[place]) {
      edit.kind = Kind::set_entry;
    } else if (!std::exchange(infers, true)) {
      edit = {Kind::set_entry, {&node, 1}, place, target->size(), -1};
    }
    edits_.push_back(edit);
  }
  assume_shape(*node.output(), meant);
  return true;
}

/// For a list of the result's sizes, where the data has the axis already.
bool Freeing::trace_sizes(Node& node, size_t index) {
  const auto sizes = other_.ints(node.input(index));
  auto meant = old_.type(*node.output()).static_shape();
  if (!sizes || !meant || sizes != old_.ints(node.input(index)) || node.attributes().has("axes")) return false;
  const Type old = old_.type(*node.input(0));
  const size_t planned = edits_.size();
  for (const size_t axis : varying_axes(node.input(0))) {
    const size_t from_end = old.dims->size() - axis;
    const int64_t grown = *(*other_.type(*node.input(0)).dims)[axis].size;
    if (from_end > meant->size()) continue;
    int64_t& size = (*meant)[meant->size() - from_end];
    const bool is_kept = size == (*old.dims)[axis].size;
    // An image is resized to a fixed size on purpose, or by a factor that the file no longer shows.
    if (node.is("Resize") && !is_batch_ && (axis >= 2 || !is_kept)) continue;
    if (from_end <= sizes->size() && (*sizes)[sizes->size() - from_end] == size) {
      edits_.push_back({Kind::scale_entry, {&node, index}, sizes->size() - from_end, sizes->size()});
    }
    size = grown;
  }
  if (edits_.size() > planned) assume_shape(*node.output(), *meant);
  return edits_.size() > planned;
}

/// x[:size] took everything.
bool Freeing::trace_slice(Node& node) {
  const auto ends = other_.ints(node.input(2));
  const auto from = old_.type(*node.input(0)).static_shape();
  auto meant = other_.type(*node.output()).static_shape();
  const auto axes = other_.ints(node.input(3));
  if (!ends || !from || !meant || (node.input(3) && !axes) || other_.element(*node.input(2)) != DataType::int64)
    return false;
  const size_t planned = edits_.size();
  for (size_t i = 0; i < ends->size(); ++i) {
    const size_t axis = axes ? normalize_axes(*axes, std::ssize(*from)).at(i) : i;
    const bool whole = (*ends)[i] == from->at(axis) && (*meant)[axis] == (*from)[axis];
    if (!whole || !std::ranges::contains(varying_axes(node.input(0)), axis)) continue;
    edits_.push_back({Kind::set_entry, {&node, 2}, i, ends->size(), std::numeric_limits<int32_t>::max()});
    (*meant)[axis] = *(*other_.type(*node.input(0)).dims)[axis].size;
  }
  if (edits_.size() > planned) assume_shape(*node.output(), *meant);
  return edits_.size() > planned;
}

bool Freeing::stretch(const Use& use, size_t axis) {
  const Value& operand = *use.node->input(use.index);
  const Type& type = old_.type(operand);
  const auto size = type.size(static_cast<int64_t>(axis));
  if (!size || use.node->graph().opset() < 8 || !is_uniform(operand, axis, old_)) return false;
  edits_.push_back({Kind::stretch, use, axis, type.dims->size(), *size});
  return true;
}

/// Operands that were made for the old size: a class token, a zero state, a constant that was expanded.
bool Freeing::stretch_operands(Node& node) {
  const auto is_fixed = [&](size_t i) {
    return node.input(i) && old_.type(*node.input(i)).dims && varying_axes(node.input(i)).empty();
  };
  if (is_any_of(node, {"LSTM", "GRU", "RNN"})) {
    const size_t axis = node.attributes().flag("layout") ? 0 : 1;
    for (size_t i = 4; i < 7 && std::ranges::contains(varying_axes(node.input(0)), axis); ++i) {
      if (is_fixed(i) && !stretch({&node, i}, i == 4 ? 0 : axis))
        blockers_.emplace_back(&node, "its initial state differs by sample");
    }
    return true;
  }
  const auto leader =
      std::ranges::find_if(node.inputs(), [&](const Value* input) { return !varying_axes(input).empty(); });
  const Schema* schema = find_schema(node);
  if (!other_.conflict(node) || leader == node.inputs().end() || !schema || !node.subgraphs().empty()) return false;

  std::vector<Facts> facts;
  for (const Value* input : node.inputs()) facts.push_back(input ? other_.facts(*input) : Facts{});
  const Dims old = *old_.type(**leader).dims;
  const Dims grown = *other_.type(**leader).dims;
  for (const size_t axis : varying_axes(*leader)) {
    const size_t from_end = old.size() - axis;
    if (node.is("Concat") && normalize_axes({node.attributes().get<int64_t>("axis", 1)}, std::ssize(old))[0] == axis)
      continue;
    for (size_t i = 0; i < facts.size(); ++i) {
      if (!is_fixed(i) || !facts[i].type.dims || facts[i].type.dims->size() < from_end) continue;
      const size_t theirs = facts[i].type.dims->size() - from_end;
      Dim& dim = (*facts[i].type.dims)[theirs];
      const bool broadcasts = dim.size == 1 && !node.is("Concat");
      // A weight's axis may be as long by chance, and is not meant to grow even if it is all zeros.
      const bool is_contracted = is_any_of(node, {"MatMul", "Gemm"}) && from_end <= 2;
      if (dim != old[axis] || broadcasts || is_contracted || !stretch({&node, i}, theirs)) continue;
      dim = grown[axis];
      facts[i].constant = nullptr;
    }
  }
  std::vector<const Facts*> inputs;
  for (size_t i = 0; i < facts.size(); ++i) inputs.push_back(node.input(i) ? &facts[i] : nullptr);
  const Inferred inferred = infer_outputs(*schema, node.attributes(), inputs, node.outputs().size(), nullptr);
  for (size_t i = 0; i < inferred.types.size() && !inferred.conflict; ++i) {
    if (node.output(i)) other_.assume(*node.output(i), {inferred.types[i]});
  }
  return !inferred.conflict;
}

void Freeing::check(const Node& node) {
  const Type& old = old_.type(*node.output());
  const Type& other = other_.type(*node.output());
  const bool reads_axis = !varying_axes(node.input(0)).empty() && !is_any_of(node, {"Shape", "Size"});
  std::string reason;
  if (const auto& conflict = other_.conflict(node)) {
    // A branch may be for the old size alone.
    if (!node.graph().owner() || !node.graph().owner()->is("If")) reason = *conflict;
  } else if (old.dims && other.dims && old.rank() != other.rank()) {
    reason = fmt::format("{} gives another rank", node.op());
  } else if (is_batch_ && reads_axis && old.static_shape() && old == other && node.subgraphs().empty()) {
    reason = fmt::format("{} gives {} whatever the batch, so it would mix or drop samples", node.op(), old);
  }
  if (!reason.empty()) blockers_.emplace_back(&node, std::move(reason));
}

std::vector<const Node*> Freeing::edited_nodes() const {
  std::vector<const Node*> nodes;
  for (const SizeEdit& edit : edits_) {
    if (nodes.empty() || nodes.back() != edit.use.node) nodes.push_back(edit.use.node);
  }
  return nodes;
}

void Freeing::loosen(Type& declared, const Value& value) {
  const Type& old = old_.type(value);
  const Type& other = other_.type(value);
  for (int64_t axis = 0; axis < declared.rank(); ++axis) {
    Dim& dim = (*declared.dims)[static_cast<size_t>(axis)];
    const bool is_known =
        old.rank() == declared.rank() && other.rank() == declared.rank() && old.size(axis) && other.size(axis);
    if (!dim.size || (is_known && old.size(axis) == other.size(axis))) continue;
    if (is_known && old.size(axis) == size_ && other.size(axis) == other_size_)
      dim = Dim::named(symbol_);
    else if (is_known || !is_batch_ || (*dim.size % size_ == 0 && (axis == 0 || *dim.size == size_)))
      dim = {};
  }
}

void Freeing::apply() {
  for (Graph* graph : graphs_within(rewriter_.model.graph())) {
    for (Value* value : defined_values(*graph)) {
      const bool is_fed = value->initializer() || (value->is_input() && graph->is_main());
      if (value->annotation && !is_fed) loosen(value->annotation->type, *value);
    }
    for (size_t i = 0; i < graph->outputs().size(); ++i) loosen(graph->output_annotation(i).type, *graph->outputs()[i]);
  }
  for (const SizeEdit& edit : edits_) apply_edit(edit, axes_.front(), size_, rewriter_);
  for (const auto& [input, axis] : axes_) {
    (*input->annotation->type.dims)[axis] = Dim::named(symbol_);
    rewriter_.free({input->name, axis, size_, symbol_, is_batch_});
  }
  rewriter_.analysis.refresh(rewriter_.model);
}

}  // namespace onnxfix
