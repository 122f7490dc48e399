// Ops that run subgraphs.

#include <limits>

#include "exec/layout.h"
#include "exec/operands.h"
#include "exec/reduction.h"

namespace onnxfix {
namespace {

bool is_true(const Tensor& condition) { return condition.only_double() != 0; }

const Graph& body_of(const Call& call) { return *call.attributes.get<Graph*>("body"); }

Outputs if_then_else(const Call& call) {
  return call.run(*call.attributes.get<Graph*>(is_true(call[0]) ? "then_branch" : "else_branch"), {});
}

/// Stacks tensors as they come, in a buffer that doubles. Unlike a list of them, all of it counts against the budget.
class ScanOutput {
 public:
  void append(const Tensor& item) {
    if (!buffer_) buffer_ = unsqueeze(item, 0);
    require(std::ranges::equal(item.shape(), std::span(buffer_->shape()).subspan(1)),
            "a scan output changes its shape to {}", item);
    if (count_ == buffer_->dim(0)) buffer_ = concat(std::array{*buffer_, *buffer_}, 0);
    const Tensor row = unsqueeze(item, 0);
    if (count_ > 0)
      copy_region(row, Subarray::whole(row.shape()), *buffer_, Subarray::whole(buffer_->shape()).narrow(0, count_, 1));
    ++count_;
  }

  Tensor stacked() const { return slice(*buffer_, 0, 0, count_); }

 private:
  std::optional<Tensor> buffer_;
  int64_t count_ = 0;
};

/// The turns of a Loop or a Scan. The first outputs of the body are its state, and the others are stacked.
class Iteration {
 public:
  Iteration(const Call& call, std::vector<Datum> state) : call_(call), body_(body_of(call)), state_(std::move(state)) {
    require(body_.outputs().size() >= state_.size(), "its body has {} outputs for {} carried values",
            body_.outputs().size(), state_.size());
    scans_.resize(body_.outputs().size() - state_.size());
  }

  const std::vector<Datum>& state() const { return state_; }

  void turn(std::span<const Datum> inputs) {
    std::vector<Datum> outputs = call_.run(body_, inputs);
    for (size_t i = 0; i < scans_.size(); ++i) scans_[i].append(outputs[state_.size() + i].tensor());
    outputs.resize(state_.size());
    state_ = std::move(outputs);
    turned_ = true;
  }

  /// The state and the stacks. If there was no turn, the body has to say what the stacks are empty of,
  /// and if it doesn't, a trial with `first_inputs` shows it.
  std::vector<Datum> results(const std::function<std::vector<Datum>()>& first_inputs) const {
    std::vector<Datum> results = state_, trial;
    for (const ScanOutput& scan : scans_) {
      if (turned_) {
        results.emplace_back(scan.stacked());
        continue;
      }
      Type item = body_.output_annotation(results.size()).type;
      if (!is_known(item.element)) {
        if (trial.empty()) trial = call_.run(body_, first_inputs());
        item = type_of(trial[results.size()]);
      }
      Shape shape{0};
      for (const Dim& dim : item.dims.value_or(Dims{})) shape.push_back(std::max<int64_t>(0, dim.size.value_or(0)));
      results.emplace_back(Tensor(item.element, shape));
    }
    return results;
  }

 private:
  const Call& call_;
  const Graph& body_;
  std::vector<Datum> state_;
  std::vector<ScanOutput> scans_;
  bool turned_ = false;
};

/// As in onnxruntime, a Loop's body gets its counter and condition as lists of one if it declares them so.
Tensor as_declared(const Tensor& scalar, const Graph& body, size_t input) {
  require(input < body.inputs().size(), "its body has no input {}", input);
  const std::optional<Annotation>& declared = body.inputs()[input]->annotation;
  return scalar.reshaped(declared && declared->type.rank() == 1 ? Shape{1} : Shape{});
}

/// The body's condition counts even if the Loop has none of its own. The standard says otherwise, but no runtime does.
Outputs loop(const Call& call) {
  const Graph& body = body_of(call);
  const int64_t trips = call.has(0) ? call[0].only_int() : std::numeric_limits<int64_t>::max();
  std::vector<Datum> state{as_declared(Tensor::scalar(!call.has(1) || is_true(call[1])), body, 1)};
  if (call.inputs.size() > 2) state.append_range(call.inputs.subspan(2));

  Iteration iteration(call, std::move(state));
  int64_t trip = 0;
  const auto inputs = [&] {
    std::vector<Datum> all{as_declared(Tensor::scalar(trip), body, 0)};
    all.append_range(iteration.state());
    return all;
  };
  for (; trip < trips && is_true(iteration.state()[0].tensor()); ++trip) iteration.turn(inputs());
  std::vector<Datum> results = iteration.results(inputs);
  results.erase(results.begin());
  return results;
}

Tensor reversed(const Tensor& x) {
  return extract(x, Subarray::whole(x.shape()).narrow(0, x.dim(0) - 1, x.dim(0), -1));
}

Tensor move_axis(const Tensor& x, int64_t from, int64_t to) {
  Ints order = axis_range(0, x.rank());
  order.erase(order.begin() + normalize_axis(from, x.rank()));
  order.insert(order.begin() + normalize_axis(to, x.rank()), from);
  return transpose(x, order);
}

/// An attribute with one number for each of `count` inputs or outputs, all 0 by default.
Ints one_each(const Call& call, std::string_view name, size_t count) {
  Ints numbers = call.attributes.get<Ints>(name, Ints(count, 0));
  require(numbers.size() == count, "'{}' has {} entries, not {}", name, numbers.size(), count);
  return numbers;
}

size_t scan_input_count(const Call& call, size_t operands) {
  const auto count = call.attributes.get<int64_t>("num_scan_inputs");
  require(count > 0 && std::cmp_less_equal(count, operands), "it can't scan {} of its {} inputs", count, operands);
  return count;
}

/// Scans the last of the operands, one for each direction, along axis 0.
std::vector<Datum> scan_rows(const Call& call, std::span<const Tensor> operands, const Ints& backward) {
  const std::span<const Tensor> scanned = operands.last(backward.size());
  const int64_t length = scanned[0].dim(0);
  for (const Tensor& x : scanned) require(x.dim(0) == length, "it scans {} and {} steps", length, x.dim(0));

  Iteration iteration(call, {std::from_range, operands.first(operands.size() - scanned.size())});
  int64_t step = 0;
  const auto inputs = [&] {
    std::vector<Datum> all = iteration.state();
    for (size_t i = 0; const Tensor& x : scanned) {
      all.emplace_back(length == 0 ? Tensor(x.type(), {x.shape().begin() + 1, x.shape().end()})
                                   : select(x, 0, backward[i++] != 0 ? length - 1 - step : step));
    }
    return all;
  };
  for (; step < length; ++step) iteration.turn(inputs());
  return iteration.results(inputs);
}

Outputs scan(const Call& call) {
  std::vector<Tensor> operands = tensors_from(call);
  const size_t scanned = scan_input_count(call, operands.size()), carried = operands.size() - scanned;
  for (size_t i = carried; const int64_t axis : one_each(call, "scan_input_axes", scanned)) {
    operands[i] = move_axis(operands[i], axis, 0);
    ++i;
  }
  std::vector<Datum> results = scan_rows(call, operands, one_each(call, "scan_input_directions", scanned));

  const Ints axes = one_each(call, "scan_output_axes", results.size() - carried);
  const Ints backward = one_each(call, "scan_output_directions", axes.size());
  for (size_t i = 0; i < axes.size(); ++i) {
    const Tensor& stacked = results[carried + i].tensor();
    results[carried + i] = move_axis(backward[i] != 0 ? reversed(stacked) : stacked, 0, axes[i]);
  }
  return results;
}

/// With rows of zeros after its own.
Tensor lengthened(const Tensor& x, int64_t length) {
  Shape rest = x.shape();
  rest[0] = length - rest[0];
  return concat(std::array{x, Tensor(x.type(), rest)}, 0);
}

/// At opset 8, all operands have a batch axis, and the first input gives each sample a length of its own.
Outputs scan_batch(const Call& call) {
  const std::vector<Tensor> operands = tensors_from(call, 1);
  const Ints backward = one_each(call, "directions", scan_input_count(call, operands.size()));
  const size_t carried = operands.size() - backward.size();
  const int64_t batch = operands.back().dim(0), longest = operands.back().dim(1);
  if (batch == 0) throw Unsupported("the batch is empty");
  for (const Tensor& x : operands) require(x.dim(0) == batch, "it has batches of {} and {}", x.dim(0), batch);

  std::vector<ScanOutput> samples(body_of(call).outputs().size());
  for (int64_t b = 0; b < batch; ++b) {
    const int64_t length = call.has(0) ? select(call[0], 0, b).only_int() : longest;
    std::vector<Tensor> sample;
    for (const Tensor& x : operands) {
      sample.push_back(sample.size() < carried ? select(x, 0, b) : slice(select(x, 0, b), 0, 0, length));
    }
    const std::vector<Datum> results = scan_rows(call, sample, backward);
    for (size_t i = 0; i < results.size(); ++i) {
      samples[i].append(i < carried ? results[i].tensor() : lengthened(results[i].tensor(), longest));
    }
  }
  Outputs outputs;
  for (const ScanOutput& output : samples) outputs.emplace_back(output.stacked());
  return outputs;
}

Outputs sequence_map(const Call& call) {
  const size_t length = call.datum(0).sequence().items.size();
  for (const Datum& input : call.inputs) {
    require(!input.is_sequence() || input.sequence().items.size() == length, "its sequences differ in length");
  }
  std::vector<Sequence> results(body_of(call).outputs().size());
  for (size_t i = 0; i < length; ++i) {
    std::vector<Datum> inputs;
    for (const Datum& input : call.inputs) inputs.push_back(input.is_sequence() ? input.sequence().items[i] : input);
    for (size_t k = 0; Datum& item : call.run(body_of(call), inputs)) results[k++].items.emplace_back(std::move(item));
  }
  return std::vector<Datum>(std::from_range, results);
}

}  // namespace

KernelTable control_flow_kernels() {
  return {
      {"If", 1, if_then_else},           {"Loop", 1, loop}, {"Scan", 8, scan_batch}, {"Scan", 9, scan},
      {"SequenceMap", 17, sequence_map},
  };
}

}  // namespace onnxfix
