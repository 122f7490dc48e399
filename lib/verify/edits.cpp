#include "verify/edits.h"

#include <cmath>
#include <ranges>
#include <unordered_set>

#include "analysis/claims.h"
#include "base/text.h"
#include "exec/executor.h"
#include "exec/layout.h"
#include "exec/same_op.h"
#include "ir/cast.h"
#include "ir/walk.h"
#include "rewrite/binding.h"
#include "verify/cone.h"

namespace onnxfix {
namespace {

/// Small sizes that differ from axis to axis.
Shape probe_shape(size_t rank) {
  constexpr size_t most_long_axes = 7;
  Shape shape(rank, 1);
  for (size_t axis = 0; axis < std::min(rank, most_long_axes); ++axis) shape[axis] = 2 + static_cast<int64_t>(axis);
  return shape;
}

/// Numbers of both signs and many magnitudes, so that any other conversion or order of them shows.
Tensor probe_tensor(DataType type, size_t rank) {
  Shape shape = probe_shape(rank);
  if (rank == 0) shape = {64};
  Tensor numbers = Tensor::uninitialized(DataType::float64, shape);
  for (int64_t i = 0; double& number : numbers.mutable_values<double>()) {
    number = static_cast<double>(i * 37 % 101 - 30) * std::pow(7.1, i % 9 - 1) * (i % 5 == 4 ? 0 : 1);
    ++i;
  }
  return cast(numbers, is_known(type) ? type : DataType::float32);
}

bool have_same_ids(std::span<Value* const> ours, std::span<Value* const> theirs) {
  return std::ranges::equal(ours, theirs,
                            [](const Value* a, const Value* b) { return a && b ? a->id() == b->id() : a == b; });
}

bool have_same_weight(const Value& a, const Value& b) {
  const LiteralRef& ours = a.initializer();
  const LiteralRef& theirs = b.initializer();
  if (!ours || !theirs) return !ours && !theirs;
  // The same range of the same file needn't be read, wherever it is to be written.
  const bool is_same_range = ours->external && theirs->external && ours->external->bytes == theirs->external->bytes &&
                             ours->type == theirs->type && ours->dims == theirs->dims;
  return is_same_range || same_content(*ours, *theirs);
}

/// Each step throws Invalid with the difference that it finds.
class EditCheck {
 public:
  explicit EditCheck(const EditedInterface& models)
      : models_(models), edits_(models.conversions.edits), maps_(models.before, edits_), graph_(models.after.graph()) {}

  void run() {
    check_inputs();
    check_bindings();
    check_outputs();
    check_rest();
  }

 private:
  /// The same value in the edited model.
  const Value& twin(const Value& value) const { return models_.after.value(value.id()); }

  void check_inputs() {
    const bool cuts = !edits_.inputs.empty() || !edits_.outputs.empty();
    auto inputs = graph_.inputs() |
                  std::views::filter([](const Value* one) { return !one->initializer() || one->is_overridable(); });
    auto next = inputs.begin();
    for (const auto [index, map] : std::views::enumerate(maps_.inputs)) {
      if (next == inputs.end() || (*next)->name != map.name) {
        require(cuts && index >= std::ssize(edits_.inputs), "the input '{}' is missing, or out of order", map.name);
        continue;
      }
      const Value& port = **next++;
      const Type declared = port.annotation.value_or(Annotation{}).type;
      const bool keeps_default = index >= std::ssize(edits_.inputs);
      require(keeps_default ? have_same_weight(*map.original, port) : !port.initializer(),
              "the input '{}' has another default", map.name);
      check_declaration(map, declared);
      check_input_adapter(map, port, declared);
      starts_.insert(&twin(*map.original));
      input_ports_[map.original] = &port;
    }
    if (next != inputs.end()) throw Invalid("no option asks for the input '{}'", (*next)->name);
  }

  void check_declaration(const PortMap& map, const Type& declared) {
    const Type expected = map.port_type(map.declared ? *map.declared : of_before_.type(*map.original), edits_);
    const bool is_all_known = map.declared && suffices_for_interface(*map.declared);
    require(is_all_known ? declared == expected : !contradicts(declared, expected), "'{}' is {} instead of {}",
            map.name, declared, expected);
  }

  /// The element type of the original value. Where nothing shows it, the edited model is taken at its word.
  DataType original_element(const PortMap& map) {
    const DataType known = map.declared ? map.declared->element : of_before_.element(*map.original);
    return is_known(known) ? known : of_after_.element(twin(*map.original));
  }

  static size_t probe_rank(const PortMap& map) { return map.permutation ? map.permutation->size() : 0; }

  void require_gives(const Value& end, const Bindings& given, const Datum& expected, const std::string& name) const {
    const Value* const target = &end;
    const Datum got = Executor().evaluate({&target, 1}, given).front();
    const std::optional<std::string> mismatch = compare(got, expected, {}).mismatch;
    require(!mismatch, "'{}' is not converted as the options say: {}", name, mismatch.value_or(""));
  }

  void check_input_adapter(const PortMap& map, const Value& port, const Type& declared) {
    const Value& inner = twin(*map.original);
    if (&inner == &port && !map.type && !map.permutation) return;
    const Tensor fed = probe_tensor(declared.element, probe_rank(map));
    require_gives(inner, {{&port, fed}}, map.at_original(fed, original_element(map)), map.name);
  }

  void check_bindings() {
    for (const Value* input : models_.before.graph().inputs()) {
      if (!edits_.bindings.contains(input->name) || (!twin(*input).is_defined() && twin(*input).uses().empty()))
        continue;
      const Binding binding = Binding::of(*input, models_.conversions);
      Bindings given;
      Shape shape = binding.content.shape();
      for (const auto& [axis, source] : binding.sources) {
        const Shape sizes = probe_shape(source.input->annotation->type.dims->size());
        given[&twin(*source.input)] = Tensor(DataType::uint8, sizes);
        shape[axis] = sizes[source.axis];
      }
      require_gives(twin(*input), given, broadcast_to(binding.content, shape), input->name);
      starts_.insert(&twin(*input));
    }
  }

  void check_outputs() {
    require(graph_.outputs().size() == maps_.outputs.size(), "there are {} instead of {}",
            counted(graph_.outputs().size(), "output"), maps_.outputs.size());
    for (const auto [index, map] : std::views::enumerate(maps_.outputs)) {
      const Value& port = *graph_.outputs()[index];
      require(port.name == map.name, "the output '{}' stands in the place of '{}'", port.name, map.name);
      if (input_ports_.contains(map.original)) {
        require(&port == input_ports_.at(map.original), "the output '{}' is not the input of that name", map.name);
        continue;
      }
      check_declaration(map, graph_.output_annotation(index).type);
      const Value& inner = *ends_.emplace_back(&twin(*map.original));
      if (&inner == &port && !map.type && !map.permutation) continue;
      const Tensor computed = probe_tensor(original_element(map), probe_rank(map));
      require_gives(port, {{&inner, computed}}, map.at_port(computed), map.name);
    }
  }

  bool is_as_before(const Node& node) const {
    if (node.id() >= models_.before.node_ids()) return false;
    const Node& old = models_.before.node(node.id());
    const auto have_same_ports = [](const Graph* a, const Graph* b) {
      return have_same_ids(a->inputs(), b->inputs()) && have_same_ids(a->outputs(), b->outputs());
    };
    const Function* called = models_.before.find_function(old.op());
    const Function* now_called = models_.after.find_function(node.op());
    return same_op(old, node) && have_same_ids(old.inputs(), node.inputs()) &&
           std::ranges::equal(old.subgraphs(), node.subgraphs(), have_same_ports) &&
           (!called || (now_called && have_same_ports(called->body, now_called->body)));
  }

  bool is_as_before(const Value& value) const {
    if (value.id() >= models_.before.value_ids()) return false;
    const Value& old = models_.before.value(value.id());
    if (!old.producer() || !value.producer()) {
      return !old.producer() && !value.producer() && old.is_input() == value.is_input() && have_same_weight(old, value);
    }
    return old.producer()->id() == value.producer()->id() && old.index() == value.index();
  }

  void check_rest() const {
    const Cone rest = cone_of(ends_, [&](const Value& value) { return starts_.contains(&value); });
    for (const Node* node : rest.nodes) {
      if (!is_as_before(*node)) throw Invalid("{} is not as it was", location(*node));
    }
    for (const Value* value : rest.values) {
      if (!is_as_before(*value)) throw Invalid("'{}' is not what it was", value->name);
    }
  }

  const EditedInterface& models_;
  const InterfaceEdits& edits_;
  PortMaps maps_;
  const Graph& graph_;
  Analysis of_before_;
  Analysis of_after_;
  /// For a value of the original that is an input now, that input.
  std::unordered_map<const Value*, const Value*> input_ports_;
  /// The values of the edited model between which nothing may have changed.
  std::unordered_set<const Value*> starts_;
  std::vector<const Value*> ends_;
};

}  // namespace

StageResult check_edits(const EditedInterface& models) try {
  EditCheck(models).run();
  return std::nullopt;
} catch (const Invalid& difference) {
  return Objection{Verdict::differs, difference.what()};
} catch (const Unsupported& obstacle) {
  return Objection{Verdict::unverified, obstacle.what()};
}

}  // namespace onnxfix
