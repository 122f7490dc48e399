#include "trial/sizing.h"

#include <fmt/ranges.h>

#include "analysis/dim_names.h"
#include "base/error.h"
#include "base/text.h"

namespace onnxfix {

const std::vector<std::vector<Sizing>>& sizing_rounds() {
  // Convolutional nets need multiples of 32 or their training size, and voice detectors a frame of their own.
  static const std::vector<std::vector<Sizing>> rounds{
      {{.extent = 9, .distinct = true},
       {.extent = 9, .past = 9},
       {.extent = 32, .past = 32},
       {.extent = 1, .past = 1, .tame_integer = 1},
       {.extent = 2, .past = 2, .tame_integer = 0},
       {.extent = 3, .past = 3, .tame_integer = 1},
       {.extent = 64, .past = 64},
       {.extent = 224, .past = 1, .tame_integer = 1},
       {.extent = 512, .last_axis_only = true},
       {.extent = 576, .last_axis_only = true},
       {.extent = 784, .last_axis_only = true},
       {.extent = 4000, .last_axis_only = true}},
      {{.batch = 3, .extent = 5, .past = 4, .distinct = true},
       {.batch = 2, .extent = 1, .past = 4},
       {.batch = 2, .extent = 64, .past = 64},
       {.batch = 1, .extent = 5, .past = 5},
       {.batch = 1, .extent = 96, .past = 96},
       {.batch = 2, .extent = 2, .past = 2, .tame_integer = 1},
       {.batch = 2, .extent = 512, .last_axis_only = true}},
  };
  return rounds;
}

void ShapeChooser::observe(const Dims& dims, const Shape& shape) {
  for (size_t axis = 0; axis < std::min(dims.size(), shape.size()); ++axis) {
    if (!dims[axis].symbol.empty()) sizes_.try_emplace(dims[axis].symbol, shape[axis]);
  }
}

Shape ShapeChooser::choose(const Dims& dims) {
  Shape shape;
  for (const Dim& dim : dims) {
    const bool is_batch = shape.empty() && dims.size() > 1;
    const bool is_last = shape.size() + 1 == dims.size();
    const int64_t usual = is_batch ? sizing_.batch : sizing_.last_axis_only && !is_last ? 1 : sizing_.extent;
    if (dim.size.value_or(-1) >= 0) {
      shape.push_back(*dim.size);
    } else {
      shape.push_back(size_of(dim.symbol.empty() ? fmt::format("axis {}", shape.size()) : dim.symbol, usual));
    }
  }
  return shape;
}

int64_t ShapeChooser::size_of(const std::string& symbol, int64_t usual) {
  if (!sizes_.contains(symbol)) {
    const std::string name = lower_case(symbol);
    const bool anonymous = symbol.starts_with("axis ");
    if (const auto derived = evaluate(symbol)) return *derived;
    if (name.contains("batch")) {
      sizes_[symbol] = sizing_.batch;
    } else if (name.contains("past")) {
      sizes_[symbol] = sizing_.past;
    } else {
      sizes_[symbol] =
          usual + (sizing_.distinct && usual == sizing_.extent && !anonymous ? 2 * (names_seen_++ % 4) : 0);
    }
  }
  if (!std::ranges::contains(used_, symbol)) used_.push_back(symbol);
  return sizes_[symbol];
}

/// The size for a name such as "past_sequence_length + sequence_length" or "2*n".
std::optional<int64_t> ShapeChooser::evaluate(const std::string& formula) {
  if (formula == "total_sequence_length") return evaluate("past_sequence_length + sequence_length");
  // With a hyphen alone, it is more likely a name such as "batch-size".
  const bool is_formula = formula.find_first_of("+*/") != std::string::npos || formula.contains(" - ");
  const std::optional<Size> size = is_formula ? parse_size(formula) : std::nullopt;
  if (!size) return std::nullopt;
  try {
    const int64_t number =
        *size->substituted([&](const std::string& name) { return size_of(name, sizing_.extent); }).number();
    return number >= 0 && number < 1'000'000'000 ? std::optional(number) : std::nullopt;
  } catch (const Unsupported&) {
    return std::nullopt;
  }
}

std::string ShapeChooser::description() const {
  Strings parts;
  for (const std::string& symbol : used_) parts.push_back(fmt::format("{}={}", symbol, sizes_.at(symbol)));
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace onnxfix
