#include "trial/test_inputs.h"

#include <cmath>
#include <set>

#include <ranges>
#include "base/budget.h"
#include "base/text.h"
#include "ir/cast.h"
#include "ir/dispatch.h"
#include "ir/walk.h"
#include "trial/input_hints.h"
#include "trial/signals.h"

namespace onnxfix {
namespace {

/// Draws the elements of one tensor. The standard library's distributions differ between versions, so it has its own.
class Sampler {
 public:
  Sampler(const Value& value, InputHints hints, const Sizing& sizing, const Shape& shape, std::mt19937_64& random)
      : name_(lower_case(value.name)),
        hints_(std::move(hints)),
        sizing_(sizing),
        count_(element_count(shape)),
        features_(shape.empty() ? 1 : shape.back()),
        random_(random) {}

  /// Chooses once how to draw, since a tensor may have millions of elements.
  std::function<double(int64_t)> numbers(DataType type) {
    if (hints_.range) return within(*hints_.range, type);
    if (is_mask()) {
      if (sizing_.like_text) return [this](int64_t i) { return i % features_ < features_ - features_ / 6; };
      return [this](int64_t i) { return sizing_.tame_integer || i % features_ == 0 || unit() < 0.8; };
    }
    if (type == DataType::boolean) {
      if (count_ == 1) return [this](int64_t) { return sizing_.past > 0; };  // Also right for use_cache_branch.
      return [this](int64_t) { return unit() < 0.5; };
    }
    if (count_ == 1 && !hints_.keys.empty() && sizing_.tame_integer != 0)
      return [this](int64_t) { return pick(hints_.keys); };
    auto plain = is_float(type) ? floats() : integers(type);
    if (sizing_.tame_integer || hints_.index_limit || (hints_.keys.empty() && hints_.thresholds.empty())) return plain;
    return [this, plain](int64_t i) {
      if (unit() < 0.5) return plain(i);
      return hints_.keys.empty() ? around(pick(hints_.thresholds)) : pick(hints_.keys);
    };
  }

  /// Whether nothing but a range is known of these floats.
  bool is_signal() const {
    return !is_mask() && !is_factor() && !hints_.index_limit && hints_.keys.empty() &&
           hints_.thresholds_by_feature.empty();
  }

  std::string word() {
    static const Strings fallback{"a", "b", "the quick fox", "Onnx", ""};
    return pick(hints_.vocabulary.empty() || unit() < 0.1 ? fallback : hints_.vocabulary);
  }

 private:
  bool is_mask() const { return mentions(name_, {"mask"}) && !hints_.index_limit; }
  bool is_factor() const {
    return count_ <= 8 && (hints_.is_count || mentions(name_, {"scale", "speed", "temperature"}));
  }

  double unit() { return draw_unit(random_); }
  double below(double limit) { return std::floor(unit() * limit); }
  double around(double center) { return center + (unit() - 0.5) * 0.2 * std::max(std::abs(center), 1e-3); }
  template <class T>
  const T& pick(const std::vector<T>& choices) {
    return choices[random_() % choices.size()];
  }

  std::function<double(int64_t)> within(NumberRange range, DataType type) {
    if (is_float(type)) return [this, range](int64_t) { return std::lerp(range.low, range.high, unit()); };
    return [this, low = std::ceil(range.low), range](int64_t) { return low + below(std::floor(range.high) - low + 1); };
  }

  std::function<double(int64_t)> floats() {
    if (hints_.index_limit) return integers(DataType::int64);
    if (!hints_.thresholds_by_feature.empty()) {
      return [this](int64_t i) {
        const auto splits = hints_.thresholds_by_feature.find(i % features_);
        return splits == hints_.thresholds_by_feature.end() ? unit() : around(pick(splits->second));
      };
    }
    if (is_factor()) return [this](int64_t) { return 1 + unit() / 2; };
    if (sizing_.tame_integer) return [this](int64_t) { return 0.05 + 0.9 * unit(); };
    return [this](int64_t) { return 3 * (unit() - unit()); };
  }

  std::function<double(int64_t)> integers(DataType type) {
    const auto always = [](int64_t number) { return [number](int64_t) { return static_cast<double>(number); }; };
    if (std::ssize(hints_.sizes) == count_) return [this](int64_t i) { return static_cast<double>(hints_.sizes[i]); };
    if (hints_.lists_axes) return [](int64_t i) { return static_cast<double>(i); };
    if (sizing_.tame_integer) return always(*sizing_.tame_integer);
    if (sizing_.like_text && mentions(name_, {"position"})) {
      return [this](int64_t i) { return static_cast<double>(sizing_.past + i % features_); };
    }
    if (sizing_.like_text && hints_.index_limit) {
      return [this](int64_t) { return std::floor(std::pow(*hints_.index_limit + 1, unit())) - 1; };
    }
    if (hints_.index_limit) return [this](int64_t) { return below(static_cast<double>(*hints_.index_limit)); };
    if (mentions(name_, {"length", "_len", "lens"})) return always(sizing_.extent);
    const bool may_be_ids = sizing_.id_limit && !hints_.is_count && bit_width(type) >= 32;
    if (may_be_ids) return [this](int64_t) { return below(static_cast<double>(*sizing_.id_limit)); };
    if (hints_.is_count || count_ == 1) return [this](int64_t) { return 1 + below(3); };
    if (bit_width(type) <= 16) return [this](int64_t) { return below(65536) - 32768; };  // The cast wraps them.
    const double lowest = is_unsigned(type) || !sizing_.distinct ? 0 : -4;
    return [this, lowest](int64_t) { return lowest + below(lowest < 0 ? 12 : 3); };
  }

  std::string name_;
  InputHints hints_;
  const Sizing& sizing_;
  int64_t count_;
  int64_t features_;
  std::mt19937_64& random_;
};

void check_options(const Graph& graph, Analysis& analysis, const InputOptions& options) {
  Strings inputs;
  Strings symbols;
  for (const Value* input : graph.inputs()) {
    inputs.push_back(input->name);
    for (const Dim& dim : analysis.type(*input).dims.value_or(Dims{})) symbols.push_back(dim.symbol);
  }
  const auto require_input = [&](const std::string& name) {
    if (!std::ranges::contains(inputs, name))
      throw UsageError("the model has no input '{}'{}", name, did_you_mean(name, inputs));
  };
  std::ranges::for_each(options.given | std::views::keys, require_input);
  std::ranges::for_each(options.ranges | std::views::keys, require_input);
  for (const auto& [name, size] : options.dims) {
    if (std::ranges::any_of(symbols, [&](const std::string& symbol) { return symbol.contains(name); })) continue;
    throw UsageError("no input has a dim named '{}'{}", name, did_you_mean(name, symbols));
  }
}

}  // namespace

DataMaker::DataMaker(Analysis& analysis, const Sizing& sizing, const InputOptions& options)
    : shapes(sizing, options.dims),
      analysis_(analysis),
      sizing_(sizing),
      options_(options),
      random_(options.seed * 1'000'003 + static_cast<uint64_t>(sizing.extent)) {}

Datum DataMaker::make(const Value& value, const Type& type) {
  if (!type.is_complete()) throw Unsupported("the type of '{}' is not known", value.name);
  switch (type.kind) {
    case Type::Kind::optional: return make(value, *type.inner);
    case Type::Kind::sequence: return Sequence{{make(value, *type.inner), make(value, *type.inner)}};
    case Type::Kind::map:
      return Map{make_tensor(value, type.element, {1}), make_tensor(value, type.inner->element, {1})};
    default: return make_tensor(value, type.element, shapes.choose(type.dims.value_or(Dims(2))));
  }
}

Tensor DataMaker::make_tensor(const Value& value, DataType element, const Shape& shape) {
  check_deadline();
  InputHints hints = find_input_hints(value, analysis_);
  if (const auto known = options_.sizes.find(value.name); known != options_.sizes.end()) hints.sizes = known->second;
  if (const auto stated = options_.ranges.find(value.name); stated != options_.ranges.end())
    hints.range = stated->second;
  Sampler sampler(value, std::move(hints), sizing_, shape, random_);
  if (options_.make_signal && is_float(element) && sampler.is_signal()) {
    return cast(options_.make_signal(value, shape), element);
  }
  if (element == DataType::string) {
    Tensor words(element, shape);
    for (std::string& word : words.mutable_values<std::string>()) {
      check_deadline();
      word = sampler.word();
    }
    return words;
  }
  const int64_t count = element_count(shape);
  const int64_t row = count > options_.most_drawn && shape.back() <= options_.most_drawn ? shape.back() : 1;
  Tensor numbers = Tensor::uninitialized(DataType::float64, {std::min(count, options_.most_drawn / row * row)});
  const auto draw = sampler.numbers(element);
  for (int64_t i = 0; double& number : numbers.mutable_values<double>()) number = draw(i++);
  const Tensor drawn = cast(numbers, element);
  if (drawn.size() == count) return drawn.reshaped(shape);
  Tensor all = Tensor::uninitialized(element, shape);
  dispatch_cell(element, [&]<class Cell> {
    for (const auto part : all.mutable_cells<Cell>() | std::views::chunk(drawn.size())) {
      check_deadline();
      std::copy_n(drawn.cells<Cell>().begin(), part.size(), part.begin());
    }
  });
  return all;
}

int64_t TestInputs::element_count() const {
  int64_t count = 0;
  for (const auto& [name, datum] : feed) count += datum.is_tensor() ? datum.tensor().size() : 1;
  return count;
}

TestInputs make_test_inputs(const Graph& graph, Analysis& analysis, const Sizing& sizing, const InputOptions& options) {
  check_options(graph, analysis, options);
  DataMaker maker(analysis, sizing, options);
  for (const Value* input : graph.inputs()) {
    const auto given = options.given.find(input->name);
    if (given == options.given.end() || !given->second.is_tensor()) continue;
    maker.shapes.observe(analysis.type(*input).dims.value_or(Dims{}), given->second.tensor().shape());
  }
  Feed feed = options.given;
  for (const Value* input : required_inputs(graph)) {
    if (!feed.contains(input->name)) feed[input->name] = maker.make(*input, analysis.type(*input));
  }
  return {std::move(feed), maker.shapes.description(), sizing};
}

uint64_t seeds_for(const Model& model) {
  size_t bytes = 0;
  for_each_literal(model, [&](const Literal& literal, const std::string&) { bytes += literal.stored_size(); });
  return bytes <= 4 << 20 && model.node_ids() <= 1000 ? 8 : 1;
}

void try_test_inputs(const Graph& graph, Analysis& analysis, const InputOptions& options, size_t rounds,
                     const std::function<bool(const TestInputs&)>& attempt) {
  // A dim is made up to be small. If it still gives a large input, larger sizes aren't worth their time.
  constexpr double most_elements = 3e7;
  std::map<std::string, bool> outcomes;
  for (const std::vector<Sizing>& round : std::span(sizing_rounds()).first(rounds)) {
    for (const Sizing& sizing : round) {
      ShapeChooser preview(sizing, options.dims);
      std::string key;
      double elements = 0;
      for (const Value* input : required_inputs(graph)) {
        if (options.given.contains(input->name)) continue;
        const Type& type = analysis.type(*input);
        const Shape shape = preview.choose(type.dims.value_or(Dims(2)));
        elements += std::ranges::fold_left(shape, 1.0, std::multiplies{});
        // Other values are worth a try only if they can steer the model.
        const bool is_switch = type.element == DataType::boolean && type.static_shape() && element_count(shape) == 1;
        key += fmt::format("{} {} {} ", to_string(shape), is_switch && sizing.past > 0,
                           is_float(type.element) ? -1 : sizing.tame_integer.value_or(sizing.distinct ? -1 : -2));
      }
      if (elements > most_elements && !outcomes.empty()) continue;
      if (!outcomes.contains(key)) outcomes[key] = attempt(make_test_inputs(graph, analysis, sizing, options));
      if (outcomes[key]) break;
    }
  }
}

}  // namespace onnxfix
