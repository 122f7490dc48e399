// RNN, GRU and LSTM of known length, with one copy of the cell for each step. Within a step all values are matrices
// with a row for each sequence of the batch, whose size needn't be known.

#include <ranges>

#include "exec/nn/activation.h"
#include "legalize/known_sizes.h"

namespace onnxfix {
namespace {

/// A step takes up to 30 nodes.
constexpr int64_t most_recurrent_steps = 256;

/// The hidden state, and for an LSTM the cell's.
using CellState = std::vector<Value*>;

/// The axes of X, of the states and of Y, which the attribute `layout` decides.
struct RecurrentLayout {
  explicit RecurrentLayout(const Sketch& s) : is_batch_first(s.attributes.flag("layout")) {}

  int64_t time_axis() const { return is_batch_first ? 1 : 0; }
  int64_t direction_axis_of_states() const { return is_batch_first ? 1 : 0; }
  int64_t direction_axis_of_y() const { return is_batch_first ? 2 : 1; }
  Ints one_state(int64_t hidden) const { return is_batch_first ? Ints{-1, 1, hidden} : Ints{1, -1, hidden}; }
  Ints one_step_of_y(int64_t hidden) const { return is_batch_first ? Ints{-1, 1, 1, hidden} : Ints{1, 1, -1, hidden}; }

  bool is_batch_first;
};

/// One position along an axis, as a matrix of this width.
Value& matrix_at(Sketch& s, Value& x, int64_t axis, int64_t index, int64_t width) {
  Value& part = s.analysis().type(x).size(axis) == 1 ? x : slice_of(s, x, axis, index, index + 1);
  return precomputed(s, in_shape(s, widened(s, part), {-1, width}));
}

/// The activation functions of all directions, one direction after the other.
std::vector<ActivationOp> recurrent_activations(const Sketch& s, const Strings& defaults, size_t directions) {
  Strings names = s.attributes.get<Strings>("activations", {});
  if (names.empty()) {
    for (size_t i = 0; i < directions; ++i) names.append_range(defaults);
  }
  require(names.size() >= directions * defaults.size(), "it has too few activations");
  const auto all_alphas = s.attributes.get<Floats>("activation_alpha", {});
  const auto all_betas = s.attributes.get<Floats>("activation_beta", {});
  std::span<const float> alphas = all_alphas, betas = all_betas;
  std::vector<ActivationOp> activations;
  for (const std::string& name : names) activations.emplace_back(name, alphas, betas);
  return activations;
}

/// Draws the steps of one direction. They all share its weights.
class RecurrentCell {
 public:
  RecurrentCell(Sketch& s, int64_t direction, std::span<const ActivationOp> activations)
      : s_(s), direction_(direction), hidden_(s.size(s.input(2), 2)), activations_(activations) {
    const int64_t gates = s.original.is("LSTM") ? 4 : s.original.is("GRU") ? 3 : 1;
    input_ = projection(1, 0, gates, 0);
    // A GRU's last gate can only be computed after the other two.
    recurrence_ = projection(2, 0, gates == 3 ? 2 : gates, gates);
    if (gates == 3) candidate_ = projection(2, 2, 3, gates);
    for (int64_t i = 0; s.optional_input(7) && i < 3; ++i) {
      peepholes_.push_back(&precomputed(s, gate(matrix_at(s, s.input(7), 0, direction, 3 * hidden_), i)));
    }
  }

  CellState next(Value& x, const CellState& state) {
    Value& inputs = apply(input_, x);
    if (s_.original.is("GRU")) return {&gated(inputs, *state[0])};
    Value& sums = s_("Add", {inputs, apply(recurrence_, *state[0])});
    return s_.original.is("LSTM") ? with_memory(sums, *state[1]) : CellState{&activated(0, sums)};
  }

 private:
  struct Projection {
    Value* matrix = nullptr;
    Value* bias = nullptr;
  };

  /// The weights of the gates [first, last) in W or R. The biases of R follow those of W, by `bias_offset` gates.
  Projection projection(size_t input, int64_t first, int64_t last, int64_t bias_offset) {
    Value& all = matrix_at(s_, s_.input(input), 0, direction_, s_.size(s_.input(input), 2));
    Value& matrix = precomputed(s_, transposed(s_, slice_of(s_, all, 0, first * hidden_, last * hidden_), {1, 0}));
    if (!s_.optional_input(3)) return {&matrix};
    Value& biases = matrix_at(s_, s_.input(3), 0, direction_, s_.size(s_.input(3), 1));
    return {&matrix, &precomputed(s_, gate_range(biases, bias_offset + first, bias_offset + last))};
  }

  Value& apply(const Projection& projection, Value& x) {
    Value& result = plus(s_, s_("MatMul", {x, projection.matrix}), projection.bias);
    return x.is_stored() ? precomputed(s_, result) : result;
  }

  Value& gate_range(Value& x, int64_t first, int64_t last) {
    return slice_of(s_, x, 1, first * hidden_, last * hidden_);
  }
  Value& gate(Value& x, int64_t index) { return gate_range(x, index, index + 1); }
  Value& one_minus(Value& x) { return s_("Sub", {s_.like(x, 1), x}); }

  Value& activated_unclipped(size_t which, Value& x) {
    return s_(activations_[which].op, {x}, activations_[which].attributes);
  }

  Value& activated(size_t which, Value& x) {
    const auto limit = s_.attributes.optional<float>("clip");
    if (!limit) return activated_unclipped(which, x);
    return activated_unclipped(which, s_("Clip", {x}, {{"min", -*limit}, {"max", *limit}}));
  }

  Value& gated(Value& inputs, Value& h) {
    Value& opened = activated(0, s_("Add", {gate_range(inputs, 0, 2), apply(recurrence_, h)}));
    Value &update = gate(opened, 0), &reset = gate(opened, 1);
    Value& proposed = activated(1, s_("Add", {gate(inputs, 2), recalled(reset, h)}));
    return s_("Add", {s_("Mul", {one_minus(update), proposed}), s_("Mul", {update, h})});
  }

  Value& recalled(Value& reset, Value& h) {
    if (s_.attributes.flag("linear_before_reset")) return s_("Mul", {reset, apply(candidate_, h)});
    return apply(candidate_, s_("Mul", {reset, h}));
  }

  CellState with_memory(Value& sums, Value& old_memory) {
    enum : uint8_t { input, output, forget, candidate };
    const auto opening = [&](int64_t which, Value& memory) -> Value& {
      Value* glimpse = peepholes_.empty() ? nullptr : &s_("Mul", {peepholes_[which], memory});
      return activated(0, plus(s_, gate(sums, which), glimpse));
    };
    Value& written = opening(input, old_memory);
    Value& kept = s_.attributes.flag("input_forget") ? one_minus(written) : opening(forget, old_memory);
    Value& memory =
        s_("Add", {s_("Mul", {kept, old_memory}), s_("Mul", {written, activated(1, gate(sums, candidate))})});
    return {&s_("Mul", {opening(output, memory), activated_unclipped(2, memory)}), &memory};
  }

  Sketch& s_;
  int64_t direction_;
  int64_t hidden_;
  std::span<const ActivationOp> activations_;
  Projection input_, recurrence_, candidate_;
  std::vector<Value*> peepholes_;
};

/// Runs a cell over the sequence, and puts its results in the shapes of the node's outputs.
class RecurrentUnroller {
 public:
  explicit RecurrentUnroller(Sketch& s)
      : s_(s), layout_(s), steps_(s.size(s.input(0), layout_.time_axis())), hidden_(s.size(s.input(2), 2)) {
    if (steps_ == 0 || steps_ > most_recurrent_steps) {
      s.decline("it has {} steps, and only 1 to {} are unrolled", steps_, most_recurrent_steps);
    }
    for (int64_t time = 0; time < steps_; ++time) {
      inputs_.push_back(&matrix_at(s, s.input(0), layout_.time_axis(), time, s.size(s.input(1), 2)));
    }
    const int64_t batch = s.analysis().type(s.input(0)).size(1 - layout_.time_axis()).value_or(1);
    zeros_ = &s.constant(Tensor(s.element(*inputs_.front()), {batch, hidden_}));

    const std::optional<Ints> known = s.analysis().ints(s.optional_input(4));
    const bool are_all_full = known && std::ranges::count(*known, steps_) == std::ssize(*known);
    if (s.optional_input(4) && !are_all_full) lengths_ = &in_shape(s, s.cast(s.input(4), DataType::float32), {-1, 1});
  }

  /// This direction's part of Y, and then of each final state.
  Operands run(RecurrentCell cell, int64_t direction, bool is_reversed) {
    CellState state{&initial_state(5, direction)};
    if (s_.original.is("LSTM")) state.push_back(&initial_state(6, direction));
    Operands history(inputs_.size(), nullptr);
    for (int64_t step = 0; step < steps_; ++step) {
      const int64_t time = is_reversed ? steps_ - 1 - step : step;
      const CellState next = cell.next(*inputs_[time], state);
      for (size_t i = 0; i < state.size(); ++i) state[i] = &while_running(time, *next[i], *state[i]);
      history[time] = in_shape(s_, while_running(time, *next[0], *zeros_), layout_.one_step_of_y(hidden_));
    }
    Operands results{concatenated(s_, history, layout_.time_axis())};
    for (Value* last : state) {
      // As in onnxruntime, an empty sequence ends in zeros.
      results.emplace_back(in_shape(s_, while_running(0, *last, *zeros_), layout_.one_state(hidden_)));
    }
    return results;
  }

 private:
  Value& initial_state(size_t input, int64_t direction) {
    if (!s_.optional_input(input)) return *zeros_;
    return matrix_at(s_, s_.input(input), layout_.direction_axis_of_states(), direction, hidden_);
  }

  /// The rows of `during` for the sequences that last beyond `time`, and those of `after` for the others.
  Value& while_running(int64_t time, Value& during, Value& after) {
    if (!lengths_) return during;
    Value& is_running = s_("Greater", {lengths_, s_.like(*lengths_, static_cast<double>(time))});
    return s_("Where", {folded(s_, is_running), during, after});
  }

  Sketch& s_;
  RecurrentLayout layout_;
  int64_t steps_;
  int64_t hidden_;
  std::vector<Value*> inputs_;
  Value* zeros_ = nullptr;
  /// Null if every sequence has the full length.
  Value* lengths_ = nullptr;
};

Operands unrolled_recurrence(Sketch& s, const Strings& default_activations) {
  const auto direction = s.attributes.get<std::string>("direction", "forward");
  require(direction == "forward" || direction == "reverse" || direction == "bidirectional", "'{}' is not a direction",
          direction);
  const bool goes_both_ways = direction == "bidirectional";
  const auto activations = recurrent_activations(s, default_activations, goes_both_ways ? 2 : 1);
  RecurrentUnroller unroller(s);
  Operands results = unroller.run({s, 0, activations}, 0, direction == "reverse");
  if (goes_both_ways) {
    const RecurrentLayout layout(s);
    const Operands backward = unroller.run({s, 1, std::span(activations).subspan(default_activations.size())}, 1, true);
    for (size_t i = 0; i < results.size(); ++i) {
      const int64_t axis = i == 0 ? layout.direction_axis_of_y() : layout.direction_axis_of_states();
      results[i] = concatenated(s, {results[i], backward[i]}, axis);
    }
  }
  for (Operand& result : results) result = narrowed_like(s, *result.value, s.input(0));
  return results;
}

Operands unrolled_rnn(Sketch& s) { return unrolled_recurrence(s, {"Tanh"}); }
Operands unrolled_gru(Sketch& s) { return unrolled_recurrence(s, {"Sigmoid", "Tanh"}); }
Operands unrolled_lstm(Sketch& s) { return unrolled_recurrence(s, {"Sigmoid", "Tanh", "Tanh"}); }

}  // namespace

Lowerings recurrent_lowerings() { return {{"GRU", unrolled_gru}, {"LSTM", unrolled_lstm}, {"RNN", unrolled_rnn}}; }

}  // namespace onnxfix
