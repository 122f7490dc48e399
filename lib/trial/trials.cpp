#include "trial/trials.h"

#include "exec/executor.h"

namespace onnxfix {

std::vector<Datum> Trials::run(const Graph& graph, const Feed& feed) const { return executor()->run(graph, feed); }

std::vector<Datum> Trials::run(const Graph& graph, const Feed& feed,
                               const std::map<const Node*, bool>& conditions) const {
  const std::unique_ptr<Executor> steered = executor();
  steered->choose_branch = [&](const Node& node) {
    return conditions.contains(&node) ? std::optional(conditions.at(&node)) : std::nullopt;
  };
  return steered->run(graph, feed);
}

std::unique_ptr<Executor> Trials::executor() const { return std::make_unique<Executor>(options_.inputs.seed); }

}  // namespace onnxfix
