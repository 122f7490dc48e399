#include "simplify/linear_layer.h"

#include <cmath>

#include "ir/cast.h"
#include "simplify/new_weights.h"

namespace onnxfix {
namespace {

bool is_all_finite(std::span<const double> numbers) {
  return std::ranges::all_of(numbers, [](double number) { return std::isfinite(static_cast<float>(number)); });
}

/// A weight seen as [groups, rows, channels of a group, run], where each run of elements belongs to one channel.
struct ChannelLayout {
  size_t groups = 1;
  size_t rows = 1;
  size_t run = 1;
};

ChannelLayout channel_layout(const Node& layer, const Shape& shape) {
  const auto size = [&](size_t first, size_t end) {
    return static_cast<size_t>(element_count(std::span(shape).subspan(first, end - first)));
  };
  if (layer.is("Conv") || layer.attributes().flag("transB")) return {.run = size(1, shape.size())};
  const auto groups = static_cast<size_t>(layer.attributes().get<int64_t>("group", 1));
  return {.groups = groups, .rows = size(0, 1) / groups, .run = size(2, shape.size())};
}

/// Nothing if a finite element overflows.
template <class T>
std::optional<Tensor> scaled_by_channel(const Tensor& weight, const ChannelLayout& layout,
                                        std::span<const double> scale) {
  Tensor scaled = Tensor::uninitialized(weight.type(), weight.shape());
  const T* from = weight.values<T>().data();
  T* to = scaled.mutable_values<T>().data();
  const size_t group_size = scale.size() / layout.groups;
  size_t overflows = 0;
  for (size_t row = 0; row < layout.groups * layout.rows; ++row) {
    for (const double factor : scale.subspan(row / layout.rows * group_size, group_size)) {
      for (size_t i = 0; i < layout.run; ++i, ++from, ++to) {
        *to = static_cast<T>(*from * factor);
        overflows += std::isinf(*to) ? 1 : 0;
      }
    }
  }
  return overflows == 0 ? std::optional(scaled) : std::nullopt;
}

}  // namespace

std::optional<LinearLayer> LinearLayer::behind(const Value* value, Rewriter& rewriter) {
  Node* node = made_only_by(value, {"Conv", "ConvTranspose", "Gemm", "MatMul"}, rewriter);
  if (!node || (node->is("MatMul") && rewriter.analysis.type(*node->input(0)).rank() != 2)) return std::nullopt;
  return of(node, node->input(2), rewriter);
}

std::optional<LinearLayer> LinearLayer::stacked_behind(const Value* value, Rewriter& rewriter) {
  const auto [product, bias] = operands_with_stored(made_only_by(value, {"Add"}, rewriter), rewriter);
  Node* node = made_only_by(bias ? product : value, {"MatMul"}, rewriter);
  if (!node || rewriter.analysis.type(*node->input(0)).rank() <= 2) return std::nullopt;
  std::optional<LinearLayer> layer = of(node, bias, rewriter);
  if (layer) layer->is_stacked_ = true;
  return layer;
}

std::optional<LinearLayer> LinearLayer::of(Node* node, const Value* bias, Rewriter& rewriter) {
  const LiteralRef weight = stored_content(node->input(1), rewriter);
  if (!weight || node->opset() < 7 || (weight->type != DataType::float32 && weight->type != DataType::float64))
    return std::nullopt;
  LinearLayer layer(*node, weight, rewriter);
  return layer.find_channels(bias) ? std::optional(std::move(layer)) : std::nullopt;
}

/// False if the layer is of a form that can't take in what follows it.
bool LinearLayer::find_channels(const Value* bias) {
  const Shape& shape = weight_->shape();
  const int64_t groups = node_.attributes().get<int64_t>("group", 1);
  if (shape.size() < 2 || element_count(shape) == 0 || groups < 1 || shape[0] % groups != 0) return false;
  if (node_.is_any_of({"Gemm", "MatMul"}) && shape.size() != 2) return false;
  const ChannelLayout layout = channel_layout(node_, shape);
  channels_ = static_cast<size_t>(element_count(shape)) / layout.rows / layout.run;

  bias_.assign(channels_, 0);
  has_bias_ = bias != nullptr;
  if (!bias) return true;
  if (node_.is_any_of({"Gemm", "MatMul"})) {
    bias_ = by_channel(bias).value_or(std::vector<double>{});
    for (double& number : bias_) number *= node_.attributes().get<float>("beta", 1);
  } else {
    const LiteralRef content = stored_content(bias, rewriter_);
    bias_ = content ? content->load().doubles() : std::vector<double>{};
  }
  return bias_.size() == channels_;
}

std::optional<std::vector<double>> LinearLayer::by_channel(const Value* operand) const {
  const LiteralRef content = stored_content(operand, rewriter_);
  const size_t rank = weight_->shape().size();
  if (!content || content->shape().size() > rank) return std::nullopt;
  Shape aligned = content->shape();
  aligned.insert(aligned.begin(), rank - aligned.size(), 1);
  const int64_t count = element_count(aligned);
  if (count == 1) return std::vector(channels_, content->load().only_double());
  if (count != aligned[1] || std::cmp_not_equal(count, channels_)) return std::nullopt;
  return content->load().doubles();
}

std::optional<Tensor> LinearLayer::scaled_weight(std::span<const double> scale) const {
  constexpr size_t largest_copied = 16 << 10;
  const bool is_shared = node_.input(1)->uses().size() > 1;
  if (!is_all_finite(scale) || (is_shared && weight_->raw_size() > largest_copied)) return std::nullopt;
  const ChannelLayout layout = channel_layout(node_, weight_->shape());
  return weight_->type == DataType::float32 ? scaled_by_channel<float>(weight_->load(), layout, scale)
                                            : scaled_by_channel<double>(weight_->load(), layout, scale);
}

std::optional<Tensor> LinearLayer::mapped_bias(const ChannelMap& map) const {
  std::vector<double> bias = bias_;
  for (size_t i = 0; i < map.scale.size(); ++i) bias[i] *= map.scale[i];
  for (size_t i = 0; i < map.shift.size(); ++i) bias[i] += map.shift[i];
  return is_all_finite(bias) ? std::optional(cast(Tensor::list(bias), weight_->type)) : std::nullopt;
}

void LinearLayer::absorb(Node& follower, const ChannelMap& map) const {
  const bool has_bias = has_bias_ || !map.shift.empty();
  const bool becomes_gemm = node_.is("MatMul") && has_bias && !is_stacked_;
  if (becomes_gemm && !may_emit("Gemm", weight_->type, node_.graph(), rewriter_.target)) return;
  const std::optional<Tensor> bias = mapped_bias(map);
  const std::optional<Tensor> weight = bias && !map.scale.empty() ? scaled_weight(map.scale) : std::nullopt;
  if (!bias || (!weight && !map.scale.empty())) return;

  rewriter_.report(follower, "the weights of {} can take it in", label(node_)).fix([&] {
    Emitter emit = rewriter_.before(follower);
    const std::span sources(&weight_, 1);
    Operands operands{node_.input(0), weight ? &store_weight(*weight, sources, emit) : node_.input(1)};
    if (has_bias && !is_stacked_) operands.emplace_back(store_weight(*bias, sources, emit));
    Attributes attributes = node_.attributes();
    attributes.erase("beta");
    Node& fused = emit.node(becomes_gemm ? "Gemm" : node_.op(), operands, attributes);
    fused.name = std::exchange(node_.name, "");
    fused.extra = node_.extra;
    Value* result = fused.output();
    if (has_bias && is_stacked_) result = &emit("Add", {result, store_weight(*bias, sources, emit)});
    rewriter_.replace(follower, {result});
  });
}

}  // namespace onnxfix
