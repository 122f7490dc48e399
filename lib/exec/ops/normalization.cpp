// The normalizations. All but a few are `standardize` over some axes, and then a scale and a bias.

#include <cmath>

#include "exec/arithmetic.h"
#include "exec/layout.h"
#include "exec/nn/loops.h"
#include "exec/nn/operands.h"
#include "exec/reduction.h"
#include "exec/vector_math.h"

namespace onnxfix {
namespace {

float epsilon_of(const Call& call, float fallback = 1e-5F) { return call.attributes.get<float>("epsilon", fallback); }

/// Whether the mean is taken off, or the root mean square serves as the deviation.
enum class Center : bool { no, yes };

struct Standardized {
  Tensor values, mean, inverse_deviation;
};

/// (x - mean) / sqrt(variance + epsilon) over all the axes from `axis` on. Narrow floats give float32.
Standardized standardize(const Tensor& narrow, int64_t axis, float epsilon, Center center = Center::yes) {
  const Tensor x = widened(narrow);
  const size_t first = normalize_axis(axis, x.rank());
  const int64_t n = AxisSplit(x.shape(), first, x.shape().size()).length;
  Shape reduced = x.shape();
  std::fill(reduced.begin() + first, reduced.end(), 1);
  return dispatch(FloatTypes{}, x.type(), [&]<class T> {
    const Scratch<T> y(x.shape()), means(reduced), inverses(reduced);
    const T* data = x.values<T>().data();
    parallel_each(means.size(), n, [&](int64_t row) {
      vectorized([&, from = data + row * n, to = y.data() + row * n] {
        const T mean = center == Center::yes ? sum_of<double>(n, [=](int64_t i) { return from[i]; }) / n : 0;
        const double variance = sum_of<double>(n, [=](int64_t i) { return (from[i] - mean) * (from[i] - mean); }) / n;
        const T inverse = 1 / std::sqrt(variance + epsilon);
        for_each_lane(n, [=](int64_t i) { to[i] = (from[i] - mean) * inverse; });
        means[row] = mean;
        inverses[row] = inverse;
      });
    });
    return Standardized{y.tensor(), means.tensor(), inverses.tensor()};
  });
}

Tensor scale_and_shift(const Tensor& x, const Tensor& scale, const Tensor* bias) {
  const Tensor scaled = multiply(x, widened_like(x, expect_broadcast(scale, x.shape())));
  return bias ? add(scaled, widened_like(x, expect_broadcast(*bias, x.shape()))) : scaled;
}

/// By inputs 1 and 2, which have one element for each index on axis 1.
Tensor scale_and_shift_channels(const Tensor& x, const Call& call) {
  const Tensor bias = along_axis(call[2], "the bias", x, 1);
  return scale_and_shift(x, along_axis(call[1], "the scale", x, 1), &bias);
}

struct Moments {
  Tensor mean, variance;
};

Moments moments(const Tensor& x, const Ints& axes) {
  const Tensor mean = reduce_mean(x, axes), deviation = subtract(x, mean);
  return {mean, reduce_mean(multiply(deviation, deviation), axes)};
}

Outputs batch_normalization(const Call& call, bool is_training) {
  // Without `spatial`, each element of a sample has parameters of its own, unless their shape says otherwise.
  const Tensor& input = call[0];
  const bool per_element = !call.attributes.flag("spatial", true) && call[1].rank() > 1 && input.rank() > 1;
  const Shape features =
      per_element ? Shape(input.shape().begin() + 1, input.shape().end()) : Shape{input.rank() == 1 ? 1 : input.dim(1)};
  const AxisSplit split(input.shape(), 1, std::min(1 + features.size(), input.shape().size()));
  const Tensor x = widened(input).reshaped({split.outer, split.length, split.inner});
  const auto parameter = [&](size_t index, std::string_view name) {
    return widened_like(x, expect_shape(call[index], name, features)).reshaped({split.length, 1});
  };
  const Moments running{parameter(3, "the mean"), parameter(4, "the variance")};
  const Moments used = is_training ? moments(x, {0, 2}) : running;
  const Tensor scale =
      divide(parameter(1, "the scale"), vector_math::sqrt(add(used.variance, scalar_like(x, epsilon_of(call)))));
  const Tensor bias = parameter(2, "the bias");
  const Tensor y = cast(scale_and_shift(subtract(x, used.mean), scale, &bias), input.type()).reshaped(input.shape());
  if (!is_training) return y;

  const double momentum = call.attributes.get<float>("momentum", 0.9F);
  const auto statistic = [&](const Tensor& value) { return cast(value, call[3].type()).reshaped(features); };
  const auto updated = [&](const Tensor& old, const Tensor& current) {
    return statistic(add(multiply(old, scalar_like(x, momentum)), multiply(current, scalar_like(x, 1 - momentum))));
  };
  return {y, updated(running.mean, used.mean), updated(running.variance, used.variance), statistic(used.mean),
          statistic(used.variance)};
}

/// Before opset 14, a node trains if it has the outputs for it.
Outputs batch_normalization_1(const Call& call) {
  const bool wants_statistics = call.wants(1) || call.wants(2) || call.wants(3) || call.wants(4);
  return batch_normalization(call, wants_statistics && !call.attributes.flag("is_test"));
}

Outputs batch_normalization_14(const Call& call) {
  return batch_normalization(call, call.attributes.flag("training_mode"));
}

/// As [batch, groups, the rest].
Tensor standardize_groups(const Call& call, int64_t groups) {
  const Tensor& x = call[0];
  require(groups == x.dim(1) || (groups > 0 && x.dim(1) % groups == 0), "{} channels don't make {} groups", x.dim(1),
          groups);
  const int64_t rest = x.size() == 0 ? 0 : x.size() / x.dim(0) / groups;
  return standardize(x.reshaped({x.dim(0), groups, rest}), 2, epsilon_of(call)).values;
}

Outputs scaled_per_group(const Call& call, int64_t groups) {
  return cast(scale_and_shift_channels(standardize_groups(call, groups), call), call[0].type())
      .reshaped(call[0].shape());
}

Outputs instance_normalization(const Call& call) { return scaled_per_group(call, call[0].dim(1)); }

Outputs group_normalization_21(const Call& call) {
  const Tensor standardized = standardize_groups(call, call.attributes.get<int64_t>("num_groups"));
  return cast(scale_and_shift_channels(standardized.reshaped(call[0].shape()), call), call[0].type());
}

/// Its parameters are per group, unless their length shows that they are written for opset 21.
Outputs group_normalization_18(const Call& call) {
  if (!call.is_strict && call[1].size() == call[0].dim(1)) return group_normalization_21(call);
  return scaled_per_group(call, call.attributes.get<int64_t>("num_groups"));
}

Standardized standardize_layer(const Call& call, Center center) {
  Standardized result = standardize(call[0], call.attributes.get<int64_t>("axis", -1), epsilon_of(call), center);
  // Some writers take the attribute for a flag, and give 0.
  const auto named_type = static_cast<DataType>(call.attributes.get<int64_t>("stash_type", 1));
  const DataType stash_type = is_float(named_type) ? named_type : DataType::float32;
  return {result.values, cast(result.mean, stash_type), cast(result.inverse_deviation, stash_type)};
}

Outputs layer_normalization(const Call& call) {
  const auto [values, mean, inverse_deviation] = standardize_layer(call, Center::yes);
  return {cast(scale_and_shift(values, call[1], call.optional(2)), call[0].type()), mean, inverse_deviation};
}

Outputs rms_normalization(const Call& call) {
  const auto [values, mean, inverse_deviation] = standardize_layer(call, Center::no);
  return {cast(scale_and_shift(values, call[1], nullptr), call[1].type()), inverse_deviation};
}

/// LayerNormalization of input + skip + bias. The simplified form has no beta.
template <Center center>
Outputs skip_layer_normalization(const Call& call) {
  const Tensor skip = widened(expect_broadcast(call[1], call[0].shape()));
  const Tensor sum = plus_bias(add(widened(call[0]), skip), call.optional(center == Center::yes ? 4 : 3));
  const auto [values, mean, inverse_deviation] = standardize(sum, -1, epsilon_of(call, 1e-12F), center);
  const Tensor y = scale_and_shift(values, call[2], center == Center::yes ? call.optional(3) : nullptr);
  return {cast(y, call[0].type()), cast(mean, DataType::float32), cast(inverse_deviation, DataType::float32),
          cast(sum, call[0].type())};
}

/// LayerNormalization of the sum of a word's, a position's and a segment's embedding.
Outputs embed_layer_normalization(const Call& call) {
  const Tensor words = expect_shape(call[0], "input_ids", {-1, -1});
  const auto embedding = [&](size_t table, const Tensor& ids) {
    expect_shape(call[table], "an embedding", {-1, call[5].size()});
    return widened(take(call[table], 0, expect_broadcast(ids, words.shape())));
  };
  const Tensor positions = call.has(8) ? call[8] : Tensor::list(axis_range(0, words.size() > 0 ? words.dim(1) : 1));
  Tensor sum = add(embedding(2, words), embedding(3, positions));
  if (call.has(1)) sum = add(sum, embedding(4, call[1]));
  const Tensor y = scale_and_shift(standardize(sum, -1, epsilon_of(call, 1e-12F)).values, call[5], &call[6]);
  const Tensor mask =
      call.has(7) ? expect_shape(call[7], "the mask", words.shape()) : Tensor(DataType::int32, words.shape());
  const Tensor lengths =
      reduce_sum(map_elements<int32_t>(mask, [](int32_t flag) -> int32_t { return flag == 1; }), {1}, false);
  return {cast(y, call[2].type()), lengths, cast(sum, call[2].type())};
}

Outputs mean_variance_normalization(const Call& call) {
  const Tensor& x = call[0];
  Ints axes =
      call.attributes.get<Ints>("axes", call.attributes.flag("across_channels") ? Ints{0, 1, 2, 3} : Ints{0, 2, 3});
  if (axes.empty()) axes = axis_range(0, x.rank());
  const auto [mean, variance] = moments(x, axes);
  if (!call.attributes.flag("normalize_variance", true)) return subtract(x, mean);
  return divide(subtract(x, mean), add(vector_math::sqrt(variance), scalar_like(x, 1e-9)));
}

Outputs lp_normalization(const Call& call) {
  const Tensor& x = call[0];
  const auto p = call.attributes.get<int64_t>("p", 2);
  require(p == 1 || p == 2, "p must be 1 or 2");
  return dispatch(FloatTypes{}, x.type(), [&]<class T> {
    const Tensor powers = map_elements<T>(x, [=](T v) { return p == 1 ? std::abs(v) : v * v; });
    const Tensor sums = reduce_sum(powers, {call.attributes.get<int64_t>("axis", -1)});
    return map_elements<T, T>(x, p == 1 ? sums : vector_math::sqrt(sums),
                              [](T v, T norm) { return norm == 0 ? 0 : v / norm; });
  });
}

Outputs local_response_normalization(const Call& call) {
  const Tensor& x = call[0];
  const auto size = call.attributes.get<int64_t>("size");
  require(size > 0, "the size must be positive");
  const auto alpha = call.attributes.get<float>("alpha", 1e-4F), beta = call.attributes.get<float>("beta", 0.75F);
  const auto bias = call.attributes.get<float>("bias", 1);
  const AxisSplit split(x.shape(), normalize_axis(1, x.rank()));
  return dispatch(FloatTypes{}, x.type(), [&]<class T> {
    const Scratch<T> y(x.shape(), 0);
    const T* from = x.values<T>().data();
    const int64_t n = split.inner;
    parallel_each(n > 0 ? y.size() / n : 0, n * (20 + std::min(size, split.length)), [&](int64_t plane) {
      const int64_t channel = plane % split.length;
      const int64_t last = plane + std::min(size / 2, split.length - 1 - channel);
      T* to = &y[plane * n];
      for (int64_t other = plane - std::min((size - 1) / 2, channel); other <= last; ++other) {
        for_each_lane(n, [=, v = from + other * n](int64_t i) { to[i] += v[i] * v[i]; });
      }
      for (int64_t i = 0; i < n; ++i) to[i] = from[plane * n + i] / std::pow(bias + T{alpha} / size * to[i], T{beta});
    });
    return y.tensor();
  });
}

}  // namespace

KernelTable normalization_kernels() {
  return {
      {"BatchNormalization", 1, batch_normalization_1},
      {"BatchNormalization", 14, batch_normalization_14},
      {"GroupNormalization", 18, group_normalization_18},
      {"GroupNormalization", 21, group_normalization_21},
      {"InstanceNormalization", 1, instance_normalization},
      {"LRN", 1, in_float32<local_response_normalization>},
      {"LayerNormalization", 1, layer_normalization},
      {"LpNormalization", 1, in_float32<lp_normalization>},
      {"MeanVarianceNormalization", 1, in_float32<mean_variance_normalization>},
      {"RMSNormalization", 23, rms_normalization},
      {"SimplifiedLayerNormalization", 1, rms_normalization},
      {"com.microsoft.EmbedLayerNormalization", 1, embed_layer_normalization},
      {"com.microsoft.SimplifiedLayerNormalization", 1, rms_normalization},
      {"com.microsoft.SkipLayerNormalization", 1, skip_layer_normalization<Center::yes>},
      {"com.microsoft.SkipSimplifiedLayerNormalization", 1, skip_layer_normalization<Center::no>},
  };
}

}  // namespace onnxfix
