// RNN, GRU and LSTM: one loop over the sequence, and a cell for each.

#include <array>

#include "exec/arithmetic.h"
#include "exec/layout.h"
#include "exec/nn/activation.h"
#include "exec/nn/loops.h"
#include "exec/nn/matrix_product.h"
#include "exec/nn/operands.h"

namespace onnxfix {
namespace {

/// The hidden state, and for an LSTM the cell's. Each is [batch, hidden].
using State = std::vector<Tensor>;

/// What a cell has to work with in one direction.
struct Direction {
  const Call& call;
  int64_t index;
  int64_t hidden;
  /// R and its bias, for all gates.
  Tensor weights, bias;
  std::span<const Activation> activations;

  /// H × transpose(R) + Rb
  Tensor recur(const Tensor& h) const { return add(matmul(h, weights, {.b = true}), bias); }

  /// The same, for some of the gates only.
  Direction gates(int64_t first, int64_t last) const {
    return {call,
            index,
            hidden,
            slice(weights, 0, first * hidden, last * hidden),
            slice(bias, 0, first * hidden, last * hidden),
            activations};
  }

  std::vector<Tensor> split_gates(const Tensor& x) const { return split(x, -1, Ints(x.dim(-1) / hidden, hidden)); }

  Tensor activate(size_t which, const Tensor& x) const {
    const auto clip = call.attributes.optional<float>("clip");
    return activations[which].of(clip ? minimum(maximum(x, scalar_like(x, -*clip)), scalar_like(x, *clip)) : x);
  }
};

/// From X × transpose(W) + Wb at one time, and the state before it, to the state after it.
using Cell = std::function<State(const Tensor&, const State&)>;

Tensor one_minus(const Tensor& x) { return subtract(scalar_like(x, 1), x); }

Cell simple_cell(const Direction& d) {
  return [d](const Tensor& x, const State& state) -> State { return {d.activate(0, add(x, d.recur(state[0])))}; };
}

Cell gated_cell(const Direction& d) {
  return [d, gates = d.gates(0, 2), candidate = d.gates(2, 3)](const Tensor& x, const State& state) -> State {
    const Tensor& h = state[0];
    const std::vector<Tensor> inputs = split(x, 1, {2 * d.hidden, d.hidden});
    const std::vector<Tensor> opened = d.split_gates(d.activate(0, add(inputs[0], gates.recur(h))));
    const Tensor &update = opened[0], &reset = opened[1];
    const Tensor recalled = d.call.attributes.flag("linear_before_reset") ? multiply(reset, candidate.recur(h))
                                                                          : candidate.recur(multiply(reset, h));
    return {add(multiply(one_minus(update), d.activate(1, add(inputs[1], recalled))), multiply(update, h))};
  };
}

Cell memory_cell(const Direction& d) {
  std::vector<Tensor> peepholes;
  if (d.call.has(7))
    peepholes = d.split_gates(select(expect_shape(d.call[7], "P", {d.call[1].dim(0), 3 * d.hidden}), 0, d.index));
  return [d, peepholes](const Tensor& x, const State& state) -> State {
    enum { input, output, forget, candidate };
    const std::vector<Tensor> sums = d.split_gates(add(x, d.recur(state[0])));
    const auto gate = [&](size_t which, const Tensor& memory) {
      return d.activate(0, peepholes.empty() ? sums[which] : add(sums[which], multiply(peepholes[which], memory)));
    };
    const Tensor written = gate(input, state[1]);
    const Tensor kept = d.call.attributes.flag("input_forget") ? one_minus(written) : gate(forget, state[1]);
    const Tensor memory = add(multiply(kept, state[1]), multiply(written, d.activate(1, sums[candidate])));
    return {multiply(gate(output, memory), d.activations[2].of(memory)), memory};
  };
}

struct Kind {
  int64_t gates;
  size_t states;
  Strings default_activations;
  Cell (*make_cell)(const Direction&);
};

std::vector<Activation> activations_of(const Call& call, const Strings& defaults, size_t directions) {
  Strings names = call.attributes.get<Strings>("activations", {});
  const size_t count = defaults.size() * directions;
  if (names.empty()) {
    while (names.size() < count) names.append_range(defaults);
  }
  // RNN's default has two entries, whatever the direction.
  require(names.size() == count || (count == 1 && names.size() == 2), "it needs {} activations, not {}", count,
          names.size());
  const Floats all_alphas = call.attributes.get<Floats>("activation_alpha", {});
  const Floats all_betas = call.attributes.get<Floats>("activation_beta", {});
  std::span<const float> alphas = all_alphas, betas = all_betas;
  std::vector<Activation> activations;
  for (const std::string& name : names) activations.emplace_back(call, name, alphas, betas);
  return activations;
}

/// The rows of `during` for the sequences that last beyond `time`, and those of `after` for the others.
Tensor by_length(const Ints& lengths, int64_t time, const Tensor& during, const Tensor& after) {
  if (std::ranges::all_of(lengths, [=](int64_t length) { return time < length; })) return during;
  Ints rows;
  for (const int64_t length : lengths) rows.push_back(std::ssize(rows) + (time < length ? 0 : std::ssize(lengths)));
  return take(concat(std::array{during, after}, 0), 0, Tensor::list(rows));
}

/// Runs a cell over [time, batch, gates], fills one direction of y, and gives the final state.
State run_cell(const Cell& cell, const Tensor& inputs, State state, const Ints& lengths, bool is_reversed, Tensor& y,
               int64_t direction) {
  const int64_t steps = inputs.size() > 0 ? inputs.dim(0) : 0;
  const Tensor zeros(y.type(), state[0].shape());
  for (int64_t step = 0; step < steps; ++step) {
    check_deadline();
    const int64_t time = is_reversed ? steps - 1 - step : step;
    const State next = cell(select(inputs, 0, time), state);
    for (size_t i = 0; i < state.size(); ++i) state[i] = by_length(lengths, time, next[i], state[i]);
    const Subarray slot = Subarray::whole(y.shape()).narrow(0, time, 1).narrow(1, direction, 1);
    copy_region(by_length(lengths, time, next[0], zeros), Subarray::whole(slot.shape), y, slot);
  }
  // The standard doesn't say what an empty sequence ends in. In onnxruntime it is zeros.
  for (Tensor& part : state) part = by_length(lengths, 0, part, zeros);
  return state;
}

Outputs recurrent(const Call& call, const Kind& kind) {
  const auto reversals = choice<std::vector<bool>>(
      call.attributes, "direction", {{"forward", {false}}, {"reverse", {true}}, {"bidirectional", {false, true}}});
  const bool batch_first = call.attributes.flag("layout");
  const auto swapped = [&](const Tensor& x) { return batch_first ? transpose(x, {1, 0, 2}) : x; };
  const Tensor x = swapped(expect_shape(call[0], "X", {-1, -1, -1}));
  const int64_t directions = std::ssize(reversals), steps = x.dim(0), batch = x.dim(1), hidden = call[2].dim(-1);
  require(is_float(x.type()), "expected floats, not {}", x.type());
  require(hidden > 0 && call.attributes.get<int64_t>("hidden_size", hidden) == hidden, "R doesn't fit hidden_size");
  const int64_t width = kind.gates * hidden;
  const auto optional = [&](size_t index, std::string_view name, const Shape& shape, bool swap = false) {
    return call.has(index) ? expect_shape(swap ? swapped(call[index]) : call[index], name, shape)
                           : Tensor(x.type(), shape);
  };
  const Tensor w = expect_shape(call[1], "W", {directions, width, x.dim(2)});
  const Tensor r = expect_shape(call[2], "R", {directions, width, hidden});
  const Tensor b = optional(3, "B", {directions, 2 * width}).reshaped({directions, 2, width});
  const Ints lengths =
      (call.has(4) ? expect_shape(call[4], "sequence_lens", {batch}) : Scratch<int64_t>({batch}, steps).tensor())
          .ints();
  for (const int64_t length : lengths)
    require(length >= 0 && length <= steps, "a sequence can't have the length {}", length);
  const auto activations = activations_of(call, kind.default_activations, reversals.size());

  Tensor y = Tensor::uninitialized(x.type(), {steps, directions, batch, hidden});
  std::vector<State> finals(reversals.size());
  parallel_each(directions, product_cost(steps, batch, 16 * r.size()), [&](int64_t d) {
    const Tensor biases = select(b, 0, d);
    const Direction direction{call,
                              d,
                              hidden,
                              select(r, 0, d),
                              select(biases, 0, 1),
                              std::span(activations).subspan(d * kind.default_activations.size())};
    State state;
    for (size_t i = 0; i < kind.states; ++i)
      state.push_back(select(optional(5 + i, "the initial state", {directions, batch, hidden}, true), 0, d));
    const Tensor inputs = add(matmul(x, select(w, 0, d), {.b = true}), select(biases, 0, 0));
    finals[d] = run_cell(kind.make_cell(direction), inputs, state, lengths, reversals[d], y, d);
  });

  Outputs outputs = batch_first ? transpose(y, {2, 0, 1, 3}) : y;
  for (size_t i = 0; i < kind.states; ++i) {
    std::vector<Tensor> parts;
    for (const State& state : finals) parts.push_back(state[i]);
    outputs.emplace_back(stack(parts, batch_first ? 1 : 0));
  }
  return outputs;
}

Outputs rnn(const Call& call) { return recurrent(call, {1, 1, {"Tanh"}, simple_cell}); }
Outputs gru(const Call& call) { return recurrent(call, {3, 1, {"Sigmoid", "Tanh"}, gated_cell}); }
Outputs lstm(const Call& call) { return recurrent(call, {4, 2, {"Sigmoid", "Tanh", "Tanh"}, memory_cell}); }

}  // namespace

KernelTable recurrent_kernels() {
  return {
      {"GRU", 1, in_float32<gru>},
      {"LSTM", 1, in_float32<lstm>},
      {"RNN", 1, in_float32<rnn>},
  };
}

}  // namespace onnxfix
