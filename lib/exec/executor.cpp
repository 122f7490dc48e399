#include "exec/executor.h"

#include <fmt/ranges.h>

#include <chrono>

#include "base/budget.h"
#include "exec/kernel_table.h"
#include "io/encode.h"
#include "io/limits.h"
#include "ir/walk.h"
#include "schema/function_body.h"
#include "schema/op_traits.h"

namespace onnxfix {
namespace {

template <class Kind>
struct LocatedError : Kind, NodeFailure {
  LocatedError(const Kind& error, const Node& at, std::span<const Datum> inputs)
      : Kind("{}: {}({}): {}", location(at), at.op(), fmt::join(inputs, ", "), error.what()),
        NodeFailure{&at, error.what()} {}
};

/// An error that names its node already is passed on, so that the nodes around it don't add theirs.
template <class Kind>
[[noreturn]] void rethrow_at(const Kind& cause, const Node& node, std::span<const Datum> inputs) {
  // A node in one of the standard's function bodies means nothing to the user. The node that calls it does.
  const bool in_standard_body = node.graph().model().graph().outputs().empty() && node.graph().function();
  if (in_standard_body || dynamic_cast<const NodeFailure*>(&cause)) throw;
  throw LocatedError<Kind>(cause, node, inputs);
}

}  // namespace

/// The data of one run of a plan.
struct Executor::Frame {
  const Plan& plan;
  const Attributes& arguments;
  std::vector<std::optional<Datum>> data{plan.values.size()};

  /// A weight is loaded when it is first read, and let go after its last reader.
  Datum read(Plan::Slot slot) {
    if (slot == Plan::omitted) return {};
    if (data[slot]) return *data[slot];
    const Value& value = *plan.values[slot];
    require(value.is_defined(), "nothing defines '{}'", value.name);
    require(value.initializer() != nullptr, "the input '{}' has no value", value.name);
    try {
      return data[slot].emplace(value.initializer()->load());
    } catch (const Invalid& error) {
      throw Invalid("the weight '{}' can't be loaded: {}", value.name, error.what());
    }
  }
};

void Executor::bind_input(Frame& frame, const Value& input, const Datum& datum) const {
  if (on_value) on_value(input, datum);
  if (const auto slot = frame.plan.slots.find(&input); slot != frame.plan.slots.end()) frame.data[slot->second] = datum;
}

Plan Executor::make_plan(std::span<const Value* const> targets, std::span<const Probe* const> probes,
                         std::function<bool(const Value&)> is_given) {
  return Plan({targets, probes, std::move(is_given), [&](const Graph& subgraph) {
                 const Plan& inner = plan_for(subgraph);
                 std::vector<const Value*> captured;
                 for (const Plan::Slot slot : inner.given) captured.push_back(inner.values[slot]);
                 return captured;
               }});
}

const Plan& Executor::plan_for(const Graph& graph) {
  if (const auto known = plans_.find(&graph); known != plans_.end()) return known->second;
  const std::vector<const Value*> outputs(std::from_range, graph.outputs());
  Plan plan = make_plan(outputs, probes_[&graph], [&](const Value& value) { return &value.graph() != &graph; });
  return plans_.emplace(&graph, std::move(plan)).first->second;
}

std::vector<Datum> Executor::run(const Graph& graph, const std::map<std::string, Datum>& inputs) {
  const Attributes no_arguments;
  Frame frame{plan_for(graph), no_arguments};
  for (const Value* input : graph.inputs()) {
    if (const auto fed = inputs.find(input->name); fed != inputs.end()) bind_input(frame, *input, fed->second);
  }
  return run_plan(frame);
}

std::vector<Datum> Executor::evaluate(std::span<const Value* const> targets, const Bindings& given,
                                      const Attributes& arguments) {
  const Plan plan = make_plan(targets, {}, [&](const Value& value) { return given.contains(&value); });
  Frame frame{plan, arguments};
  for (const Plan::Slot slot : plan.given) frame.data[slot] = given.at(plan.values[slot]);
  return run_plan(frame);
}

std::vector<Datum> Executor::run_graph(const Graph& graph, std::span<const Datum> inputs, Frame* outer,
                                       const Attributes& arguments) {
  check_deadline();
  require(inputs.size() <= graph.inputs().size(), "{} takes {} inputs, not {}", outer ? "the subgraph" : "the function",
          graph.inputs().size(), inputs.size());
  Frame frame{plan_for(graph), arguments};
  for (size_t i = 0; i < graph.inputs().size(); ++i) {
    // The inputs that a call leaves out are optional in a function, and have initializers in a subgraph.
    if (i < inputs.size() || !outer) bind_input(frame, *graph.inputs()[i], i < inputs.size() ? inputs[i] : Datum{});
  }
  for (const Plan::Slot slot : frame.plan.given) {
    const Value* captured = frame.plan.values[slot];
    require(outer && outer->plan.slots.contains(captured), "'{}' is out of scope", captured->name);
    frame.data[slot] = outer->read(outer->plan.slots.at(captured));
  }
  return run_plan(frame);
}

std::vector<Datum> Executor::run_plan(Frame& frame) {
  const auto read_all = [&](const std::vector<Plan::Slot>& slots) {
    std::vector<Datum> data;
    for (const Plan::Slot slot : slots) data.push_back(frame.read(slot));
    return data;
  };
  for (const Plan::Step& step : frame.plan.steps) {
    if (step.probe) {
      step.probe->fire(read_all(step.reads), frame.arguments);
    } else {
      run_node(step, frame);
    }
    for (const Plan::Slot slot : step.releases) frame.data[slot].reset();
  }
  return read_all(frame.plan.targets);
}

void Executor::run_node(const Plan::Step& step, Frame& frame) {
  const Node& node = *step.node;
  const auto start = observer ? std::chrono::steady_clock::now() : std::chrono::steady_clock::time_point{};
  std::vector<Datum> inputs;
  Outputs outputs;
  try {
    check_deadline();
    inputs.reserve(node.inputs().size());
    for (size_t i = 0; i < node.inputs().size(); ++i) inputs.push_back(frame.read(step.reads[i]));
    if (adjust_inputs) adjust_inputs(node, inputs);
    if (const auto branch = choose_branch ? choose_branch(node) : std::nullopt) inputs.at(0) = Tensor::scalar(*branch);
    std::optional<Attributes> bound;
    if (node.attributes().has_references()) bound = node.attributes().bound_to(frame.arguments);
    const bool draws_anew = draws_ == Draws::independent && has_trait(node, Trait::random);
    const Stream stream = draws_anew ? Stream{seed_ + (node.id() << 20), turns_[&node]++} : Stream{seed_};
    const Call call{node,
                    bound ? *bound : node.attributes(),
                    inputs,
                    stream,
                    is_strict,
                    [&](const Graph& subgraph, std::span<const Datum> given) {
                      return run_graph(subgraph, given, &frame, frame.arguments);
                    }};
    outputs = step.kernel ? step.kernel->kernel(call) : call_function(function_for(call), call);
    if (adjust_outputs) adjust_outputs(node, inputs, outputs);
    for (size_t i = 0; i < step.writes.size(); ++i) {
      if (step.writes[i] == Plan::omitted) continue;
      require(i < outputs.size(), "it has no output {}", i);
      frame.data[step.writes[i]] = outputs[i];
      if (on_value) on_value(*node.output(i), outputs[i]);
    }
  } catch (const Invalid& error) {
    rethrow_at(error, node, inputs);
  } catch (const Unsupported& error) {
    rethrow_at(error, node, inputs);
  } catch (const LimitExceeded& error) {
    rethrow_at(error, node, inputs);
  } catch (const std::bad_alloc&) {
    throw LocatedError(LimitExceeded("out of memory"), node, inputs);
  } catch (const std::logic_error& error) {
    // The standard library's own checks: at(), and a vector that is too long.
    throw LocatedError(Invalid("a size or an index is out of range ({})", error.what()), node, inputs);
  }
  if (observer)
    observer(node, outputs, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}

const Function& Executor::function_for(const Call& call) {
  const Node& node = call.node;
  if (const Function* local = node.graph().model().find_function(node.op())) return *local;
  const auto opset = execution_opset(node);
  require(opset.has_value(), "the model imports no opset");
  const auto versions = schema_versions(node.op());
  if (versions.empty()) throw Unsupported("the op is unknown");

  std::vector<Type> types;
  std::string key;
  for (const Datum& input : call.inputs) key += format_as(types.emplace_back(type_of(input)));
  if (node.attributes().has_references()) {
    for (const Attribute& attribute : call.attributes) key += encode_attribute(attribute, Weights::left_out).flatten();
  }
  std::unique_ptr<Model>& body = bodies_[{&node, key}];
  const Schema* schema = find_schema(node.op(), *opset);
  if (!body) body = function_body(schema ? *schema : versions.front(), *opset, node, call.attributes, types);
  if (!body) throw Unsupported("there is no kernel for it");
  return *body->functions().front();
}

Outputs Executor::call_function(const Function& function, const Call& call) {
  if (std::cmp_equal(call_depth_, max_call_depth))
    throw LimitExceeded("functions call each other more than {} deep", max_call_depth);
  ++call_depth_;
  const std::unique_ptr<int, void (*)(int*)> on_return(&call_depth_, [](int* depth) { --*depth; });
  return run_graph(*function.body, call.inputs, nullptr, function.arguments(call.attributes));
}

}  // namespace onnxfix
