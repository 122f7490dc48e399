// Axes that the graph makes from a number, and that nothing forces to agree with an axis that varies:
//
//   m = Expand(mean, [1, 4, 8, 8])      Were m added to the image, it would have to follow the image's size.
//   y = Conv(m, w)                      Here only the numbers hint that it does.

#include "reshape/regrow.h"

namespace onnxfix {
namespace {

bool makes_axes(const Node& node) { return node.is_any_of({"ConstantOfShape", "Expand", "Range", "Tile"}); }

/// Whether the node brings this axis about, rather than its data.
bool is_made_here(const Node& node, size_t from_end, TrackedSizes& sizes) {
  if (!has_trait(node, Trait::moves)) return true;
  const std::optional<Sizes> data = sizes.shape(node.input(0));
  return data && (from_end > data->size() || (*data)[data->size() - from_end] == 1);
}

/// The value's shape, with a varying size on each eligible axis that has its old size and can be regrown.
Sizes shape_that_follows(const Value& value, const std::function<bool(size_t from_end)>& is_eligible,
                         SizePlanner& planner) {
  Sizes shape = *planner.sizes.shape(&value);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis].number() < 2 || !is_eligible(shape.size() - axis)) continue;
    const std::optional<Size> source = planner.likeliest_source(*shape[axis].number(), axis, shape.size());
    if (!source) continue;
    Sizes tried = shape;
    tried[axis] = *source;
    if (regrow(value, tried, planner)) shape = tried;
  }
  return shape;
}

/// The new value is made in front of `place`, and takes over all readers of the old one.
void remake(const Value& value, const Sizes& shape, Node& place, SizePlanner& planner) {
  planner.edit(place, [&value, build = *regrow(value, shape, planner)](SizeEmitter& emitter) {
    emitter.rewriter.replace(emitter.current(value), build(emitter));
  });
  planner.sizes.assume(value, shape);
  planner.mark_resized(value);
}

const Node& maker_of(const Value& output) { return output.producer() ? *output.producer() : output.graph().sink(); }

/// An output that is a constant list of sizes may have been the shape of a tensor.
void question_constant_output(const Value& output, SizePlanner& planner) {
  const Ints numbers = planner.sizes.baked_list(&output).value_or(Ints{});
  const auto is_old_size = [&](int64_t number) { return number > 1 && !planner.sources_with_old_size(number).empty(); };
  if (std::ranges::none_of(numbers, is_old_size)) return;
  planner.suspect(maker_of(output), fmt::format("the output '{}' is always {}", output.name, to_string(numbers)));
}

/// The nodes whose results are still needed once the edits are made.
std::unordered_set<const Node*> nodes_still_read(const Graph& graph, const SizePlanner& planner) {
  std::unordered_set<const Node*> read;
  std::vector<const Node*> queue{&graph.sink()};
  while (!queue.empty()) {
    const Node& node = *queue.back();
    queue.pop_back();
    for (const Graph* subgraph : node.subgraphs()) queue.push_back(&subgraph->sink());
    for (size_t i = 0; i < node.inputs().size(); ++i) {
      const Node* producer = node.input(i) ? node.input(i)->producer() : nullptr;
      if (!producer || planner.replaced_operands.contains({&node, i})) continue;
      if (read.insert(producer).second) queue.push_back(producer);
    }
  }
  return read;
}

}  // namespace

void plan_made_axes(Node& node, SizePlanner& planner) {
  TrackedSizes& sizes = planner.sizes;
  const Value& value = *node.output();
  const std::optional<Sizes> old = makes_axes(node) ? sizes.shape(&value) : std::nullopt;
  if (!old || std::ranges::contains(node.graph().model().graph().outputs(), &value)) return;
  // PyTorch fills a list with ones to work out the target of an Expand.
  if (node.is("ConstantOfShape") && old->size() == 1 && sizes.at_old.element(value) == DataType::int64) return;

  const auto is_made = [&](size_t from_end) { return is_made_here(node, from_end, sizes); };
  const Sizes shape = shape_that_follows(value, is_made, planner);
  if (shape == old) return;
  const std::string observation = fmt::format("{} makes {}, with the old size", node.op(), sizes.at_old.type(value));
  // To follow stays a guess, since what is computed from the value may hold the old size in ways that aren't noticed.
  if (planner.ask(node, observation, {{"do so at any size"}, {"follow the input", true}}) == 1) {
    remake(value, shape, node, planner);
  }
}

void plan_outputs(Graph& graph, SizePlanner& planner) {
  for (size_t i = 0; i < graph.outputs().size(); ++i) {
    const Value& output = *graph.outputs()[i];
    const std::optional<Sizes> old = planner.sizes.shape(&output);
    if (!old) continue;
    const Sizes shape = shape_that_follows(output, [](size_t) { return true; }, planner);
    if (shape == old) {
      question_constant_output(output, planner);
      continue;
    }

    const std::string observation =
        fmt::format("the output '{}' is made as {}", output.name, planner.sizes.at_old.type(output));
    // Whichever the answer, there is no need to ask again at the node that made the axis.
    planner.replaced_operands.emplace(&graph.sink(), i);
    if (output.uses().size() > 1) {
      planner.suspect(maker_of(output), observation);
    } else if (planner.ask(maker_of(output), observation, {{"follow the input"}, {"do so at any size"}}) == 0) {
      remake(output, shape, graph.sink(), planner);
    }
  }
}

/// Most such axes do meet one that varies. Then their readers get a regrown copy, and no question is left.
void drop_questions_on_unread_axes(const Graph& graph, SizePlanner& planner) {
  const std::unordered_set<const Node*> read = nodes_still_read(graph, planner);
  std::erase_if(planner.questions, [&](const Question& question) {
    const Node& node = *question.node;
    return makes_axes(node) && !read.contains(&node) && !std::ranges::contains(graph.outputs(), node.output());
  });
}

}  // namespace onnxfix
