#include "pipeline/edited_data.h"

#include <filesystem>
#include <ranges>

#include "analysis/claims.h"
#include "exec/layout.h"
#include "ir/walk.h"
#include "rewrite/binding.h"
#include "verify/edit_runs.h"

namespace onnxfix {
namespace {

/// The first tensor that can't be what its port is declared as.
std::optional<std::string> misfit_in(const TrialOptions& options, const Graph& graph) {
  for (const TrialOptions& set : options.for_each_test_set()) {
    Feed all = set.inputs_with_test_data().given;
    if (set.test_data) all.insert_range(set.test_data->outputs);
    for (const auto& [name, datum] : all) {
      const Value& port = *find_value(graph, name);
      const Type declared = port.is_input() ? port.annotation.value_or(Annotation{}).type : declared_type(port);
      if (!datum.is_tensor() || !declared.is_tensor()) continue;
      if (!contradicts(declared, type_of(from_numpy_default(datum.tensor(), declared.element)))) continue;
      return fmt::format("the data for '{}' is {}, and not {}", name, datum, declared);
    }
  }
  return std::nullopt;
}

/// The data as read for one side of the edits.
struct Reading {
  std::optional<TrialOptions> options;
  std::optional<std::string> misfit;
  std::exception_ptr failure;

  bool fits() const { return options && !misfit; }
};

Reading read_for(const Graph& graph, DataOptions data, const std::function<std::string(const std::string&)>& name_in) {
  for (const auto& [name, source] : std::exchange(data.inputs, {})) data.inputs[name_in(name)] = source;
  try {
    TrialOptions options = data.load(graph);
    return {options, misfit_in(options, graph)};
  } catch (const Error& error) {
    return {.misfit = error.what(), .failure = std::current_exception()};
  }
}

/// Takes data that is for the original to the edited model.
class DataConverter {
 public:
  DataConverter(const EditedInterface& models, Strings& notes)
      : models_(models), edits_(models.conversions.edits), maps_(models.before, edits_), notes_(notes) {}

  TrialOptions convert(const TrialOptions& options) {
    TrialOptions converted{.inputs = options.inputs, .tolerance = options.tolerance};
    converted.inputs.given = at_ports(options.inputs.given, maps_.inputs, models_.after.graph().inputs());
    for (const TrialOptions& set : options.for_each_test_set()) {
      const std::optional<TestData> data = set.test_data ? convert_set(set) : std::nullopt;
      if (data && converted.test_data) converted.later_test_data.push_back(*data);
      if (data && !converted.test_data) converted.test_data = data;
    }
    return converted;
  }

 private:
  static Feed at_ports(const Feed& feed, std::span<const PortMap> maps, std::span<Value* const> ports) {
    Feed converted;
    for (const PortMap& map : maps) {
      const auto found = feed.find(map.original->name);
      if (found == feed.end() || !std::ranges::contains(ports, map.name, &Value::name)) continue;
      if (const auto loss = map.loss(found->second)) throw Invalid("the data for '{}': {}", found->first, *loss);
      converted[map.name] = map.at_port(found->second);
    }
    return converted;
  }

  std::optional<TestData> convert_set(const TrialOptions& set) {
    const Graph& graph = models_.after.graph();
    Feed inputs = set.test_data->inputs;
    if (const auto other = input_against_binding(inputs))
      return leave_out(fmt::format("its '{}' is not what --bind gives", *other));
    if (!edits_.inputs.empty()) {
      try {
        inputs = values_at_cut(models_, set.inputs_with_test_data());
      } catch (const Error& error) {
        return leave_out(fmt::format("the original doesn't run as far as the cut: {}", error.what()));
      }
    }
    return TestData{at_ports(inputs, maps_.inputs, graph.inputs()),
                    at_ports(set.test_data->outputs, maps_.outputs, graph.outputs()), set.test_data->name};
  }

  std::optional<std::string> input_against_binding(const Feed& inputs) const {
    for (const Value* input : models_.before.graph().inputs()) {
      if (!edits_.bindings.contains(input->name) || !inputs.contains(input->name)) continue;
      const Binding binding = Binding::of(*input, models_.conversions);
      const Tensor& given = inputs.at(input->name).tensor();
      const bool fills = !binding.sources.empty() && given.rank() == binding.content.rank();
      if (given != (fills ? broadcast_to(binding.content, given.shape()) : binding.content)) return input->name;
    }
    return std::nullopt;
  }

  std::nullopt_t leave_out(const std::string& reason) {
    const std::string note = "a set of test data was not used, since " + reason;
    if (!std::ranges::contains(notes_, note)) notes_.push_back(note);
    return std::nullopt;
  }

  const EditedInterface& models_;
  const InterfaceEdits& edits_;
  PortMaps maps_;
  Strings& notes_;
};

}  // namespace

EditedData::EditedData(const EditedInterface& models, const DataOptions& data, const Conversions& asked) {
  const EditLookup lookup(models.before, asked);
  const auto current_name = [&](const std::string& name) { return lookup.current(name); };
  const Reading for_original = read_for(models.before.graph(), data, current_name);
  const Reading for_result =
      for_original.fits() ? Reading{} : read_for(models.after.graph(), data, std::bind_front(final_name, asked.edits));
  const bool was_edited = !asks_for_edits(models.conversions.edits);
  std::error_code absent;

  if (for_result.fits()) {
    after = *for_result.options;
  } else if (was_edited && !for_original.fits() &&
             (data.test_data.empty() || std::filesystem::exists(data.test_data, absent))) {
    outdated = for_original.misfit;
    notes.push_back("the data was not used, since it is not for the interface that an earlier run has made: " +
                    *outdated);
    after.inputs.seed = data.seed;
  } else {
    if (for_original.failure) std::rethrow_exception(for_original.failure);
    before.given = for_original.options->inputs_with_test_data().given;
    after = DataConverter(models, notes).convert(*for_original.options);
  }
  before.seed = data.seed;
  after.inputs.dims.clear();
  after.inputs.ranges.clear();
  for (const auto& [name, range] : data.ranges) {
    // A range for an input that the edits remove serves the run of the original alone.
    const std::string now = final_name(asked.edits, name);
    const bool is_of_original = std::ranges::contains(models.before.graph().inputs(), current_name(name), &Value::name);
    if (is_of_original) before.ranges[current_name(name)] = range;
    if (!is_of_original || std::ranges::contains(models.after.graph().inputs(), now, &Value::name)) {
      after.inputs.ranges[now] = range;
    }
  }
  for (const auto& [name, size] : data.dims) after.inputs.dims[final_dim_name(asked.edits, name)] = size;
}

}  // namespace onnxfix
