// A dim that is dynamic already only needs another declaration. A fixed one may be baked into the graph, so it is freed
// first (reshape/freeing.h). If it is to get another number, that is declared next, and the sizes become constants
// again:
//
//   --set-shape x=4,3 on float[1,3]      is      float[1,3] -> float[size,3] -> float[4,3]

#include <fmt/ranges.h>

#include <ranges>

#include "base/text.h"
#include "reshape/declared_dims.h"
#include "reshape/freeing.h"
#include "reshape/hidden_sizes.h"
#include "trial/trials.h"

namespace onnxfix {
namespace {

void require_input(const Model& model, const std::string& name, size_t rank) {
  Strings names;
  for (const Value* input : required_inputs(model.graph())) {
    names.push_back(input->name);
    if (input->name != name) continue;
    const Type type = input->annotation.value_or(Annotation{}).type;
    if (type.is_tensor() && std::cmp_equal(type.rank().value_or(rank), rank)) return;
    throw UsageError("--set-shape gives {} for '{}', which is {}", counted(rank, "dim"), name, type);
  }
  throw UsageError("--set-shape: the model has no input '{}'{}", name, did_you_mean(name, names));
}

/// Axes vary together if they go from one size to one name or number.
std::vector<FreedDim> dims_to_free(const std::vector<PendingSize>& pending, Rewriter& rewriter) {
  std::vector<FreedDim> dims;
  for (const auto& [place, from, to] : pending) {
    if (from.size < 1) continue;
    const Dims& given = rewriter.conversions.set_shapes.at(place.input->name);
    const bool is_batch = counts_samples(given[place.axis].symbol, place.axis, given.size());
    const auto known = std::ranges::find_if(dims, [&](const FreedDim& dim) {
      return to.size ? dim.old_size == from.size && dim.new_size == to.size && dim.is_batch == is_batch
                     : dim.name == to.symbol;
    });
    if (known == dims.end()) {
      dims.push_back({to.size ? rewriter.fresh_name("freed_size") : to.symbol, {place}, *from.size, to.size, is_batch});
    } else if (known->old_size == from.size) {
      known->axes.push_back(place);
    } else {
      throw UsageError("--set-shape gives the name '{}' to axes of {} and of {}", to.symbol, known->old_size, from);
    }
  }
  return dims;
}

/// "'x' from [1,3,224,224] to [batch,3,448,448]", which may go on with ", with 2 other inputs".
std::string describe_changes(std::span<const FreedDim> dims, const Conversions& conversions) {
  const Value& first = *dims.front().axes.front().input;
  const size_t others = inputs_with(dims).size() - 1;
  return fmt::format("'{}' from [{}] to [{}]{}", first.name, fmt::join(*first.annotation->type.dims, ","),
                     fmt::join(conversions.set_shapes.at(first.name), ","),
                     others == 0 ? "" : fmt::format(", with {}", counted(others, "other input")));
}

bool has_other_size(const TestData& set, const FreedDim& dim) {
  const auto& [input, axis] = dim.axes.front();
  const auto given = set.inputs.find(input->name);
  if (set.outputs.empty() || given == set.inputs.end() || !given->second.is_tensor()) return false;
  const Shape& shape = given->second.tensor().shape();
  return axis < shape.size() && shape[axis] != dim.old_size;
}

/// All readings agree at the old size, so test data must have another on each axis that a doubt may be about.
bool can_test_data_decide(std::span<const FreedDim> dims, const Trials* trials) {
  if (!trials || !trials->options().test_data) return false;
  const std::vector<TrialOptions> sets = trials->options().for_each_test_set();
  return std::ranges::all_of(dims, [&](const FreedDim& dim) {
    return dim.is_batch ||
           std::ranges::any_of(sets, [&](const TrialOptions& set) { return has_other_size(*set.test_data, dim); });
  });
}

void list_doubts(const std::vector<Question>& doubts, Rewriter& rewriter) {
  for (const Question& doubt : doubts) {
    Strings others;
    const std::string& likeliest = doubt.readings[doubt.taken].text;
    for (const Reading& reading : doubt.readings) {
      if (reading.text != likeliest && !std::ranges::contains(others, reading.text)) others.push_back(reading.text);
    }
    if (others.empty()) others.emplace_back("have been computed from the old size");
    rewriter.report(*doubt.node, "{}, and may {}, or {}", doubt.observation, likeliest, fmt::join(others, ", or "))
        .error();
  }
}

/// False if the dims stay as they are.
bool free_dims(const std::vector<FreedDim>& dims, Rewriter& rewriter) {
  Freeing freeing(rewriter, dims);
  const Value& input = *dims.front().axes.front().input;
  const std::string changes = describe_changes(dims, rewriter.conversions);
  for (const Blocker& blocker : freeing.blockers()) {
    rewriter.report(*blocker.node, "can't change {}: {}", changes, blocker.reason)
        .error()
        .help("export the model again at the new size, or with those dims dynamic");
  }
  if (!freeing.blockers().empty()) return false;

  if (freeing.doubts().empty()) {
    const std::string nodes = counted(freeing.edited_nodes().size(), "node");
    return rewriter.report(input, "changed {}; the old size was baked into {}", changes, nodes).fix([&] {
      freeing.apply();
    });
  }
  Report report =
      rewriter.report(input, "changing {} takes a guess at {}", changes, counted(freeing.doubts().size(), "node"));
  report.error().help("the first reading of each is the likely one, and only data at the new sizes tells");
  const bool may_guess = !rewriter.selection.has_evidence || can_test_data_decide(dims, rewriter.trials);
  if (may_guess && report.guess(freeing.alternative_count(), [&](size_t choice) { freeing.apply(choice); }))
    return true;
  list_doubts(freeing.doubts(), rewriter);
  return false;
}

/// Within a fix: the sizes that the nodes from this id on compute become constants, as far as they are known now.
void fold_emitted_sizes(size_t first_node, Rewriter& rewriter) {
  Analysis& analysis = rewriter.analysis;
  const auto is_folded = [&](const Node& node) {
    return node.id() >= first_node && node.outputs().size() == 1 && analysis.facts(*node.output()).constant;
  };
  for (Node* node : nodes_within(rewriter.model.graph())) {
    if (!is_folded(*node) ||
        std::ranges::all_of(node->output()->uses(), [&](const Use& use) { return is_folded(*use.node); }))
      continue;
    const LiteralRef constant = analysis.facts(*node->output()).constant;
    rewriter.replace(*node, {rewriter.before(*node).constant(constant)});
  }
}

void declare_sizes(const std::vector<PendingSize>& pending, size_t first_emitted_node, Rewriter& rewriter) {
  for (const auto& [place, from, to] : pending) {
    const Value& input = *place.input;
    rewriter.report(input, "axis {} of '{}' is now {}", place.axis, input.name, to).fix([&] {
      std::optional<Dims>& dims = place.input->annotation->type.dims;
      if (!dims) dims.emplace(rewriter.conversions.set_shapes.at(input.name).size());
      (*dims)[place.axis] = to;
      rewriter.change_input(input.name, PortChange::Kind::shape);
      substitute_dim(from.symbol, to, rewriter);
      fold_emitted_sizes(first_emitted_node, rewriter);
    });
  }
}

void set_shapes(Model& model, Rewriter& rewriter) {
  for (const auto& [name, dims] : rewriter.conversions.set_shapes) require_input(model, name, dims.size());
  const size_t first_emitted_node = model.node_ids();
  const std::vector<FreedDim> dims = dims_to_free(pending_sizes(model, rewriter.conversions), rewriter);
  if (!dims.empty() && (expose_sizes(dims, rewriter) || !free_dims(dims, rewriter))) return;
  declare_sizes(pending_sizes(model, rewriter.conversions), first_emitted_node, rewriter);
}

}  // namespace

extern const Rule set_shape{
    .name = "set-shape",
    .summary = "--set-shape asks for an input to have other sizes, or dynamic ones.",
    .symptom = "Got invalid dimensions for input: x for the following indices index: 0 Got: 4 Expected: 1",
    .remedy =
        "Rewrite the constants that hold the old size or one derived from it. Where that may be a coincidence, the fix "
        "is unsafe. A freed batch must give what its samples give one by one. See docs/sizes.md.",
    .phase = Phase::sizes,
    .severity = Severity::warning,
    .wanted = [](const Conversions& conversions) { return !conversions.set_shapes.empty(); },
    .on_model = set_shapes};

}  // namespace onnxfix
