#include "report/layer_chart.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include <functional>
#include "base/text.h"
#include "report/escape.h"
#include "report/wording.h"

namespace onnxfix {
namespace {

// The plot within a drawing of 1000 by 300.
constexpr double plot_left = 50;
constexpr double plot_width = 940;
constexpr double plot_top = 10;
constexpr double plot_height = 260;

double cosine_distance(const LayerError& layer) { return 1 - layer.cosine; }

class LayerChart {
 public:
  explicit LayerChart(std::span<const LayerError> layers)
      : layers_(layers), step_(plot_width / static_cast<double>(layers.size())) {
    constexpr int most_decades = 8;
    double least = 1;
    double largest = 1e-7;
    for (const LayerError& layer : layers) {
      for (const double error : {layer.relative_error, cosine_distance(layer)}) {
        if (error > 0) least = std::min(least, error);
        largest = std::max(largest, std::isfinite(error) ? error : 1);
      }
    }
    highest_ = static_cast<int>(std::ceil(std::log10(largest)));
    lowest_ = std::clamp(static_cast<int>(std::floor(std::log10(least))), highest_ - most_decades, highest_ - 1);
  }

  std::string render() const {
    return fmt::format(R"(<svg viewBox="0 0 1000 300" role="img" aria-label="The error of each layer">{}{}{}{}</svg>)",
                       axes(), line("cosine", cosine_distance), line("relative", &LayerError::relative_error),
                       tooltips());
  }

 private:
  double x(size_t layer) const { return plot_left + step_ * (static_cast<double>(layer) + 0.5); }

  /// No error lies on the lower edge, and an infinite one on the upper.
  double y(double error) const {
    const double decade = std::clamp<double>(error > 0 ? std::log10(error) : lowest_, lowest_, highest_);
    return plot_top + plot_height * (highest_ - decade) / (highest_ - lowest_);
  }

  std::string axes() const {
    std::string svg;
    for (int decade = lowest_; decade <= highest_; ++decade) {
      svg += fmt::format(
          R"(<path class="grid" d="M{0} {1:.1f}h{2}"/><text x="{3}" y="{1:.1f}" dy="4" text-anchor="end">{4}</text>)",
          plot_left, y(std::pow(10.0, decade)), plot_width, plot_left - 6,
          decade == 0 ? "1" : fmt::format("1e{}", decade));
    }
    constexpr size_t most_ticks = 10;
    const size_t stride = (layers_.size() + most_ticks - 1) / most_ticks;
    for (size_t layer = 0; layer < layers_.size(); layer += stride) {
      svg += fmt::format(R"(<text x="{:.1f}" y="{}" text-anchor="middle">{}</text>)", x(layer),
                         plot_top + plot_height + 18, layer + 1);
    }
    return svg;
  }

  std::string line(std::string_view series, auto error_of) const {
    std::string points;
    for (const auto [i, layer] : std::views::enumerate(layers_)) {
      points += fmt::format("{:.1f},{:.1f} ", x(i), y(std::invoke(error_of, layer)));
    }
    return fmt::format(R"(<polyline class="{}" points="{}"/>)", series, points);
  }

  /// A strip for each layer, which names it under the pointer.
  std::string tooltips() const {
    std::string svg;
    for (const auto [i, layer] : std::views::enumerate(layers_)) {
      const LayerRow row = row_of(layer);
      svg += fmt::format(
          "<rect x=\"{:.2f}\" y=\"{}\" width=\"{:.2f}\" height=\"{}\"><title>{}. {} ({})\nrelative error {}, cosine "
          "{}</title></rect>",
          x(i) - step_ / 2, plot_top, step_, plot_height, i + 1, escape_markup(row.layer), escape_markup(row.op),
          row.relative_error, row.cosine);
    }
    return svg;
  }

  std::span<const LayerError> layers_;
  double step_;
  /// The powers of ten at the edges.
  int lowest_ = 0;
  int highest_ = 0;
};

}  // namespace

std::string layer_chart(std::span<const LayerError> layers) { return LayerChart(layers).render(); }

}  // namespace onnxfix
