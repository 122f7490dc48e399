// A dim that is dynamic already only needs another declaration. A fixed one may be baked into the graph, so it is freed
// first (reshape/freeing.h), and then given its new size or name:
//
//   --set-shape x=4,3 on float[1,3]      is      float[1,3] -> float[freed,3] -> float[4,3]

#include "base/text.h"
#include "reshape/declared_dims.h"
#include "reshape/freeing.h"
#include "rewrite/calls.h"

namespace onnxfix {
namespace {

/// An axis that is not yet as the user wants it.
struct Change {
  InputAxis place;
  Dim from;
  Dim to;
};

Value& find_input(const Model& model, const std::string& name, size_t rank) {
  Strings names;
  for (Value* input : required_inputs(model.graph())) {
    names.push_back(input->name);
    if (input->name != name) continue;
    const Type type = input->annotation.value_or(Annotation{}).type;
    if (type.is_tensor() && std::cmp_equal(type.rank().value_or(rank), rank)) return *input;
    throw UsageError("--set-shape gives {} for '{}', which is {}", counted(rank, "dim"), name, type);
  }
  throw UsageError("--set-shape: the model has no input '{}'{}", name, did_you_mean(name, names));
}

std::vector<Change> pending_changes(const Model& model, const Conversions& conversions) {
  std::vector<Change> changes;
  for (const auto& [name, dims] : conversions.set_shapes) {
    Value& input = find_input(model, name, dims.size());
    const Dims declared = input.annotation->type.dims.value_or(Dims(dims.size()));
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      const auto size = conversions.set_dims.find(dims[axis].symbol);
      const Dim wanted = size == conversions.set_dims.end() ? dims[axis] : Dim(size->second);
      if (declared[axis] != wanted) changes.push_back({{&input, axis}, declared[axis], wanted});
    }
  }
  return changes;
}

/// On the way to another fixed size, too, the axis is freed first.
bool free_axes(const Change& first, const std::vector<Change>& changes, Rewriter& rewriter) {
  std::vector<InputAxis> axes;
  for (const auto& [place, from, to] : changes) {
    if (from == first.from && to == first.to && (!to.size || place.axis == first.place.axis)) axes.push_back(place);
  }
  const auto [input, axis] = first.place;
  Freeing freeing(rewriter, axes, *first.from.size, first.to.size ? rewriter.fresh_name("freed") : first.to.symbol);
  for (Node* call : rewriter.model.functions().empty() ? std::vector<Node*>{} : nodes_within(rewriter.model.graph())) {
    if (!std::ranges::contains(freeing.blockers(), call, &Blocker::node) || !can_inline(*call)) continue;
    return rewriter.report(*call, "inlined {}, which has the old size baked in", call->op()).fix([&] {
      inline_call(*call, rewriter);
    });
  }
  for (const auto& [node, reason] : freeing.blockers()) {
    rewriter
        .report(*node, "it works only if axis {} of '{}' is {}; at a larger size: {}", axis, input->name, first.from,
                reason)
        .error()
        .help("give every input that has this dim a --set-shape, or export the model with the dim dynamic");
  }
  return freeing.blockers().empty() &&
         rewriter
             .report(*input, "freed axis {} of '{}', whose size {} was baked into {}", axis, input->name, first.from,
                     counted(freeing.edited_nodes().size(), "node"))
             .fix([&] { freeing.apply(); });
}

bool declare(const Change& change, Rewriter& rewriter) {
  const auto& [place, from, to] = change;
  return rewriter.report(*place.input, "axis {} of '{}' is now {}", place.axis, place.input->name, to).fix([&] {
    std::optional<Dims>& dims = place.input->annotation->type.dims;
    if (!dims) dims.emplace(rewriter.conversions.set_shapes.at(place.input->name).size());
    (*dims)[place.axis] = to;
    rewriter.change_input(place.input->name, PortChange::Kind::shape);
    substitute_dim(from.symbol, to, rewriter);
  });
}

/// One change at a time, since each is planned on what the one before has left.
void set_shapes(Model& model, Rewriter& rewriter) {
  for (bool fixed = true; fixed;) {
    const std::vector<Change> changes = pending_changes(model, rewriter.conversions);
    if (changes.empty()) return;
    fixed = changes[0].from.size > 0 ? free_axes(changes[0], changes, rewriter) : declare(changes[0], rewriter);
  }
}

}  // namespace

extern const Rule set_shape{
    .name = "set-shape",
    .summary = "--set-shape asks for an input to have other sizes, or dynamic ones.",
    .symptom = "Got invalid dimensions for input: x for the following indices index: 0 Got: 4 Expected: 1",
    .remedy =
        "Rewrite the Reshape targets and constants that had the old size baked in. A freed batch must give what "
        "its samples give one by one. See docs/precision-and-shapes.md.",
    .phase = Phase::sizes,
    .severity = Severity::warning,
    .wanted = [](const Conversions& conversions) { return !conversions.set_shapes.empty(); },
    .on_model = set_shapes};

}  // namespace onnxfix
