#pragma once

#include "simplify/patterns.h"

namespace onnxfix {

/// What follows a layer: `y * scale + shift`, with one number for each channel. An empty list changes nothing.
struct ChannelMap {
  std::vector<double> scale;
  std::vector<double> shift;
};

/// A Conv, a ConvTranspose, a Gemm or a MatMul of matrices, with stored weights of float32 or float64. The channels
/// of its result lie on axis 1. Narrower floats are left out, since their weights would have to be rounded again.
class LinearLayer {
 public:
  /// The layer that gives the value, if the value has just one reader.
  static std::optional<LinearLayer> behind(const Value* value, Rewriter& rewriter);
  /// The same for a MatMul of more than two axes, with or without the Add of a bias. Its channels lie on the last axis.
  static std::optional<LinearLayer> stacked_behind(const Value* value, Rewriter& rewriter);

  size_t channels() const { return channels_; }

  /// The number that a stored operand has for each channel when it is broadcast against the result. Nothing if it
  /// varies along another axis, or would make the result larger.
  std::optional<std::vector<double>> by_channel(const Value* operand) const;

  /// Reports `follower`, which computes `map` of the layer's result, and replaces both by one layer. Nothing happens
  /// if a new weight would not be finite, or would be a copy of a large one that other nodes read.
  void absorb(Node& follower, const ChannelMap& map) const;

 private:
  LinearLayer(Node& node, LiteralRef weight, Rewriter& rewriter)
      : node_(node), weight_(std::move(weight)), rewriter_(rewriter) {}

  static std::optional<LinearLayer> of(Node* node, const Value* bias, Rewriter& rewriter);
  bool find_channels(const Value* bias);
  std::optional<Tensor> scaled_weight(std::span<const double> scale) const;
  std::optional<Tensor> mapped_bias(const ChannelMap& map) const;

  Node& node_;
  LiteralRef weight_;
  Rewriter& rewriter_;
  size_t channels_ = 0;
  bool is_stacked_ = false;
  bool has_bias_ = false;
  /// All zeros if it has none.
  std::vector<double> bias_;
};

}  // namespace onnxfix
