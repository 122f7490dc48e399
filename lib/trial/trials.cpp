#include "trial/trials.h"

#include "exec/executor.h"

namespace onnxfix {

std::vector<Datum> Trials::run(const Graph& graph, const Feed& feed) const { return executor()->run(graph, feed); }

std::unique_ptr<Executor> Trials::executor() const { return std::make_unique<Executor>(inputs_.seed); }

}  // namespace onnxfix
