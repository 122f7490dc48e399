#pragma once

#include <map>
#include <memory>
#include <unordered_map>

#include "exec/plan.h"
#include "ir/model.h"

namespace onnxfix {

/// Data that stands in for values.
using Bindings = std::unordered_map<const Value*, Datum>;

/// What an error of the executor is too, if a node caused it. Find it with dynamic_cast.
struct NodeFailure {
  const Node* node;
  /// Without the node's place and the shapes of its inputs.
  std::string cause;
};

/// The reference executor. It runs broken models too: it follows edges rather than file order, and takes types
/// and shapes from the data, never from annotations. Failures are Invalid, Unsupported or LimitExceeded, and
/// name the node. Plans are cached, so don't edit a graph that an Executor has run.
class Executor {
 public:
  /// How random ops draw. For a comparison all of them get the same numbers every time, since a rewrite may rename,
  /// move or inline them.
  enum class Draws : bool { alike, independent };

  explicit Executor(uint64_t seed = 0, Draws draws = Draws::alike) : seed_(seed), draws_(draws) {}

  /// Kernels then take only what the standard allows, as runtimes do. A repaired model is held to that.
  bool is_strict = false;

  /// Called with the data of each input and each computed value, in every graph.
  std::function<void(const Value&, const Datum&)> on_value;

  /// Called after each node, with its outputs and the seconds that it took.
  std::function<void(const Node&, std::span<const Datum>, double)> observer;

  /// These may change a node's inputs before it runs, and its outputs afterwards.
  std::function<void(const Node&, std::span<Datum> inputs)> adjust_inputs;
  std::function<void(const Node&, std::span<const Datum> inputs, std::span<Datum> outputs)> adjust_outputs;

  /// May overrule the condition of an If.
  std::function<std::optional<bool>(const Node&)> choose_branch;

  /// Before the first run. The probe must outlive the executor.
  void add(const Probe& probe) { probes_[probe.graph].push_back(&probe); }

  /// The outputs of a main graph. An input that has an initializer may be left out.
  std::vector<Datum> run(const Graph& graph, const std::map<std::string, Datum>& inputs);

  /// Computes any values, going back no further than to those that are given. `arguments` resolve attribute
  /// references if the values lie in a function.
  std::vector<Datum> evaluate(std::span<const Value* const> targets, const Bindings& given,
                              const Attributes& arguments = {});

 private:
  struct Frame;

  void bind_input(Frame& frame, const Value& input, const Datum& datum) const;
  Plan make_plan(std::span<const Value* const> targets, std::span<const Probe* const> probes,
                 std::function<bool(const Value&)> is_given);
  const Plan& plan_for(const Graph& graph);
  std::vector<Datum> run_graph(const Graph& graph, std::span<const Datum> inputs, Frame* outer,
                               const Attributes& arguments);
  std::vector<Datum> run_plan(Frame& frame);
  void run_node(const Plan::Step& step, Frame& frame);
  Outputs call_function(const Function& function, const Call& call);
  const Function& function_for(const Call& call);

  uint64_t seed_;
  Draws draws_;
  /// How often each random node has run.
  std::unordered_map<const Node*, uint64_t> turns_;
  int call_depth_ = 0;
  std::unordered_map<const Graph*, std::vector<const Probe*>> probes_;
  std::unordered_map<const Graph*, Plan> plans_;
  /// The standard's function bodies, which may depend on a node's attributes and input types.
  std::map<std::pair<const Node*, std::string>, std::unique_ptr<Model>> bodies_;
};

}  // namespace onnxfix
