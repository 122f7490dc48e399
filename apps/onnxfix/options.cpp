#include "options.h"

#include "passes/rules.h"
#include "target/target_file.h"

namespace onnxfix {
namespace {

/// Takes one word each time that it is given, so that it can't swallow IN and OUT.
CLI::Option* add_list(CLI::App& command, const std::string& name, Strings& list, const std::string& description) {
  return command.add_option(name, list, description)->allow_extra_args(false);
}

/// An option of the form NAME=VALUE, which may be repeated.
CLI::Option* add_assignments(CLI::App& command, const std::string& name, const std::string& description,
                             std::function<void(const std::string&, const std::string&)> assign) {
  const auto parse = [name, assign = std::move(assign)](const Strings& words) {
    for (const std::string& word : words) {
      const size_t equals = word.rfind('=');
      if (equals == std::string::npos) throw UsageError("{} {}: expected NAME=VALUE", name, word);
      assign(word.substr(0, equals), word.substr(equals + 1));
    }
  };
  return command.add_option_function<Strings>(name, parse, description)->allow_extra_args(false);
}

int64_t parse_size(const std::string& text) {
  int64_t size = 0;
  if (!CLI::detail::lexical_cast(text, size) || size < 0) throw UsageError("'{}' is not the size of a dim", text);
  return size;
}

Dims parse_dims(const std::string& text) {
  Dims dims;
  for (const std::string& word : text.empty() ? Strings{} : CLI::detail::split(text, ',')) {
    const bool is_number = word.find_first_not_of("-0123456789") == std::string::npos;
    dims.push_back(is_number ? Dim(parse_size(word)) : Dim::named(word));
  }
  return dims;
}

void add_target_options(CLI::App& command, Request& request) {
  const auto set_target = [&](const std::string& name) {
    Strings rules;
    for (const Rule* rule : all_rules()) rules.emplace_back(rule->name);
    request.target = std::make_shared<const Target>(load_target(name, rules));
  };
  const auto set_without = [&](const Strings& names) {
    Target lacking;
    for (const std::string& name : names) add_lack(lacking, name);
    request.without = lacking.lacked_ops;
    for (const DataType type : lacking.lacked_types) request.without.emplace_back(format_as(type));
  };
  command
      .add_option_function<std::string>("--target", set_target,
                                        "onnxruntime[@VERSION], opencv, tinygrad, portable, onnx, or a .toml file")
      ->type_name("NAME|FILE");
  command.add_option_function<Strings>("--without", set_without, "Do without these ops or element types")
      ->allow_extra_args(false)
      ->delimiter(',')
      ->type_name("OP_OR_TYPE,..");
}

}  // namespace

void add_rule_options(CLI::App& command, Request& request) {
  command.option_defaults()->group("Rules");
  add_list(command, "--select", request.select, "Fix only these, even if unsafe")->delimiter(',')->type_name("RULE,..");
  add_list(command, "--skip", request.skip, "Don't fix these")->delimiter(',')->type_name("RULE,..");
  command.add_flag("--unsafe", request.unsafe, "Also apply fixes that are only a likely guess");
}

void add_conversion_options(CLI::App& command, Request& request) {
  command.option_defaults()->group("Conversion");
  command.add_option("--opset", request.opset, "Convert to this opset, whatever the target's range")->type_name("N");
  command.add_option("--ir-version", request.ir_version, "Stamp this IR version")->type_name("N");
  command
      .add_option_function<std::string>(
          "--precision",
          [&](const std::string& name) { request.precision = name == "fp16" ? DataType::float16 : DataType::float32; },
          "Convert weights and arithmetic; inputs and outputs keep their types")
      ->check(CLI::IsMember({"fp16", "fp32"}));
  add_assignments(command, "--set-dim", "Give a dynamic dim a fixed size",
                  [&](const std::string& name, const std::string& size) { request.set_dims[name] = parse_size(size); })
      ->type_name("NAME=N");
  add_assignments(
      command, "--set-shape", "Give an input these sizes; a name frees a fixed dim",
      [&](const std::string& name, const std::string& dims) { request.set_shapes[name] = parse_dims(dims); })
      ->type_name("INPUT=DIM,..");
  add_target_options(command, request);
  add_list(command, "--add-output", request.add_outputs, "Make a value an output of the model")->type_name("NAME");
  auto* external = command.add_flag_callback(
      "--external-data", [&] { request.storage = Storage::external; }, "Store the weights in OUT.data");
  command
      .add_flag_callback(
          "--embed-data", [&] { request.storage = Storage::embedded; }, "Store all weights in the model file")
      ->excludes(external);
}

void add_data_options(CLI::App& command, DataOptions& data) {
  command.option_defaults()->group("Verification");
  command.add_option("--test-data", data.test_data, "Inputs and expected outputs: .pb or .npy files, or an .npz")
      ->type_name("DIR");
  add_assignments(command, "--input", "The data for one input",
                  [&](const std::string& name, const std::string& source) { data.inputs[name] = source; })
      ->type_name("NAME=FILE_OR_VALUES");
  add_assignments(command, "--test-dim", "The size of a dynamic dim",
                  [&](const std::string& name, const std::string& size) { data.dims[name] = parse_size(size); })
      ->type_name("NAME=N");
  command.add_option("--seed", data.seed, "For made-up inputs and random ops");
  command.add_option("--rtol", data.rtol, "Relative tolerance")->check(CLI::NonNegativeNumber.description(""));
  command.add_option("--atol", data.atol, "Absolute tolerance")->check(CLI::NonNegativeNumber.description(""));
}

void add_budget_options(CLI::App& command, Budget& budget) {
  command.option_defaults()->group("Running");
  command.add_option("-j,--jobs", budget.threads, "Cores to use (default: all)")
      ->check(CLI::PositiveNumber.description(""));
  command.add_option("--timeout", budget.seconds, "Time limit for one model (default: 600)")
      ->check(CLI::PositiveNumber.description(""))
      ->type_name("SECONDS");
  command.add_option("--max-memory", budget.memory, "Limit for tensors, such as 2G (default: half of all memory)")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->type_name("SIZE");
}

}  // namespace onnxfix
