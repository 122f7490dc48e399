#include "option_table.h"

#include "option_values.h"
#include "passes/rules.h"
#include "runtime/adapters.h"
#include "target/target_file.h"

namespace onnxfix {
namespace {

using enum Option::Form;
using enum Option::Content;
using Scope = Option::Scope;

constexpr Command with_rules = Command::repair | Command::check;
constexpr Command with_data = Command::repair | Command::diff | Command::run;
constexpr Command with_report = with_rules | Command::diff | Command::merge;
constexpr Command with_limits = with_rules | with_data;

// The rows are laid out by hand: name, form, content and placeholder, then help and commands, then what it sets.
// clang-format off

std::vector<Option> rule_options() {
  return {
      {"select", comma_list, text, "RULE,..", "Fix only these, even if unsafe", with_rules,
       [](Settings& s, const Word& word) { s.job.selection.select.push_back(word.text); }},
      {"skip", comma_list, text, "RULE,..", "Don't fix these", with_rules,
       [](Settings& s, const Word& word) { s.job.selection.skip.push_back(word.text); }},
      {"unsafe", flag, text, "", "Also apply fixes that are only a likely guess", with_rules,
       [](Settings& s, const Word& word) { s.job.selection.unsafe = is_on(word.text); }},
      {"partial", flag, text, "", "Write the model although defects remain; still exit 1", Command::repair,
       [](Settings& s, const Word& word) { s.job.partial = is_on(word.text); }},
      {"fail-on", single, text, "WHAT", "When to exit 1: check on error (default) or warning, diff on changes (default) or outputs",
       Command::check | Command::diff,
       [](Settings& s, const Word& word) {
         s.fail_on = choice<FailOn>(word.text, {{"error", FailOn::error}, {"warning", FailOn::warning},
                                                {"changes", FailOn::changes}, {"outputs", FailOn::outputs}});
       }},
  };
}

void name_target(Settings& settings, const Word& word) {
  Strings rules;
  for (const Rule* rule : all_rules()) rules.emplace_back(rule->name);
  settings.job.conversions.name_target(load_target(word.text, rules));
}

std::vector<Option> conversion_options() {
  return {
      {"opset", single, integer, "N", "Convert to this opset, whatever the target's range", with_rules,
       [](Settings& s, const Word& word) { s.job.conversions.opset = number_in<int64_t>(word.text); }},
      {"ir-version", single, integer, "N", "Stamp this IR version", with_rules,
       [](Settings& s, const Word& word) { s.job.conversions.ir_version = number_in<int64_t>(word.text); }},
      {"precision", single, text, "fp16|fp32", "Convert weights and arithmetic; inputs and outputs keep their types",
       with_rules,
       [](Settings& s, const Word& word) {
         s.job.conversions.precision =
             choice<DataType>(word.text, {{"fp16", DataType::float16}, {"fp32", DataType::float32}});
       }},
      {"keep-fp32", comma_list, text, "OP_OR_NODE,..", "Leave these in float32 under --precision fp16", with_rules,
       [](Settings& s, const Word& word) { s.job.conversions.keep_float32.push_back(word.text); }},
      {"simplify", flag, text, "", "Fold constants and shapes, remove what does nothing, and fuse layers", with_rules,
       [](Settings& s, const Word& word) { s.job.conversions.simplify = is_on(word.text); }},
      {"set-dim", table, integer, "NAME=N", "Give a dynamic dim a fixed size", with_rules,
       [](Settings& s, const Word& word) { s.job.conversions.set_dims[word.key] = size_in(word.text); }},
      {"set-shape", table, dims, "INPUT=DIM,..", "Give an input these sizes; a name frees a fixed dim", with_rules,
       [](Settings& s, const Word& word) { s.job.conversions.set_shapes[word.key] = dims_in(word.text); }},
      {"target", single, name_or_path, "NAME|FILE",
       "onnxruntime[@VERSION], opencv, tinygrad, portable, onnx, or a .toml file", with_rules, name_target},
      {"without", comma_list, text, "OP_OR_TYPE,..", "Do without these ops or element types", with_rules,
       [](Settings& s, const Word& word) { s.job.conversions.rule_out(word.text); }},
      {"add-output", list, text, "NAME", "Make a value an output of the model", with_rules,
       [](Settings& s, const Word& word) { s.job.conversions.add_outputs.push_back(word.text); }},
      {"external-data", flag, text, "", "Store the weights in OUT.data", with_rules,
       [](Settings& s, const Word& word) { if (is_on(word.text)) s.job.conversions.storage = Storage::external; }},
      {.name = "embed-data", .form = flag, .help = "Store all weights in the model file", .commands = with_rules,
       .set = [](Settings& s, const Word& word) {
         if (is_on(word.text)) s.job.conversions.storage = Storage::embedded;
       },
       .excludes = "external-data"},
  };
}

std::vector<Option> interface_options() {
  return {
      {"inputs", comma_list, text, "NAME,..", "Cut the model so that it starts at these values", with_rules,
       [](Settings& s, const Word& word) { s.job.conversions.edits.inputs.push_back(word.text); }},
      {"outputs", comma_list, text, "NAME,..", "Cut the model so that it gives just these values", with_rules,
       [](Settings& s, const Word& word) { s.job.conversions.edits.outputs.push_back(word.text); }},
      {"rename", table, text, "OLD=NEW", "Rename an input, an output or a dim", with_rules,
       [](Settings& s, const Word& word) { s.job.conversions.edits.renames[word.key] = name_in(word.text); }},
      {"bind", table, values_or_path, "NAME=FILE_OR_VALUES", "Make an input a constant, and fold what follows",
       with_rules, [](Settings& s, const Word& word) { s.job.conversions.edits.bindings[word.key] = word.text; }},
      {"set-type", table, text, "NAME=TYPE", "Give an input or output this element type", with_rules,
       [](Settings& s, const Word& word) { s.job.conversions.edits.types[word.key] = number_type_in(word.text); }},
      {"transpose", table, dims, "NAME=AXIS,..", "Give an input or output another layout: 0,2,3,1 for NHWC", with_rules,
       [](Settings& s, const Word& word) { s.job.conversions.edits.transposes[word.key] = permutation_in(word.text); }},
  };
}

std::vector<Option> runtime_options() {
  return {
      {"runtime", single, text, "NAME", "Make it work there: onnxruntime[:PROVIDER], opencv, openvino, tinygrad, tract, mnn or ncnn",
       with_limits,
       [](Settings& s, const Word& word) {
         adapter_named(word.text);
         s.job.runtime.name = word.text;
       },
       Scope::model, 0, "runtime-command"},
      {"python", single, program, "PATH", "The Python that has the runtime (default: python3)", with_limits,
       [](Settings& s, const Word& word) { s.job.runtime.python = name_in(word.text); }},
      {"runtime-command", single, program, "'CMD {model} {inputs} {outputs}'", "Any other runtime, as a command", with_limits,
       [](Settings& s, const Word& word) { s.job.runtime.command = command_in(word.text); }},
      {"runtime-timeout", single, number, "SECONDS", "Time limit for one answer of the runtime (default: 60)", with_limits,
       [](Settings& s, const Word& word) { s.job.runtime.seconds = positive<double>(word.text); }, Scope::model_limit},
  };
}

std::vector<Option> verification_options() {
  return {
      {"test-data", single, path, "DIR", "Inputs and expected outputs: .pb or .npy files, or an .npz", with_data,
       [](Settings& s, const Word& word) { s.job.data.test_data = word.text; }},
      {"input", table, values_or_path, "NAME=FILE_OR_VALUES", "The data for one input", with_data,
       [](Settings& s, const Word& word) { s.job.data.inputs[word.key] = word.text; }},
      {"input-range", table, text, "NAME=LOW:HIGH", "The numbers that an input is meant to hold", with_data,
       [](Settings& s, const Word& word) { s.job.data.ranges[word.key] = range_in(word.text); }},
      {"test-dim", table, integer, "NAME=N", "The size of a dynamic dim", with_data,
       [](Settings& s, const Word& word) { s.job.data.dims[word.key] = size_in(word.text); }},
      {"seed", single, integer, "N", "For made-up inputs and random ops", with_data,
       [](Settings& s, const Word& word) { s.job.data.seed = number_in<uint64_t>(word.text); }},
      {"rtol", single, number, "X", "Relative tolerance", with_data,
       [](Settings& s, const Word& word) { s.job.data.rtol = at_least_zero(word.text); }},
      {"atol", single, number, "X", "Absolute tolerance", with_data,
       [](Settings& s, const Word& word) { s.job.data.atol = at_least_zero(word.text); }},
      {"no-verify", flag, text, "", "Run nothing", Command::repair | Command::diff,
       [](Settings& s, const Word& word) { s.job.verify = !is_on(word.text); }},
      {"allow-unverified", flag, text, "", "Write the model even if a fix could not be exercised", Command::repair,
       [](Settings& s, const Word& word) { s.job.allow_unverified = is_on(word.text); }},
  };
}

std::vector<Option> output_options() {
  return {
      {"report", list, path, "FILE", "Write a report: .json, .jsonl, .xml (JUnit), .md, .html or .txt", with_report,
       [](Settings& s, const Word& word) {
         report_format_of(word.text);  // An unknown extension is refused before any work is done.
         s.output.reports.push_back(word.text);
       },
       Scope::run},
      {"format", single, text, "FORMAT", "What to print: text, json, jsonl, markdown or github", with_report,
       [](Settings& s, const Word& word) {
         s.output.format = choice<ReportFormat>(
             word.text, {{"text", ReportFormat::text}, {"json", ReportFormat::json},
                         {"jsonl", ReportFormat::json_lines}, {"markdown", ReportFormat::markdown},
                         {"github", ReportFormat::github}});
       },
       Scope::command_line_run},
      {"color", single, text, "WHEN", "When to use colour: auto, always or never", with_report,
       [](Settings& s, const Word& word) {
         s.output.color = choice<std::optional<bool>>(word.text, {{"auto", {}}, {"always", true}, {"never", false}});
       },
       Scope::command_line_run},
      {"quiet", flag, text, "", "Print only what went wrong", with_report,
       [](Settings& s, const Word& word) { if (is_on(word.text)) s.output.verbosity = -1; },
       Scope::command_line_run, 'q'},
      {"verbose", flag, text, "", "Print every finding", with_report,
       [](Settings& s, const Word& word) { if (is_on(word.text)) s.output.verbosity = 1; },
       Scope::command_line_run, 'v'},
  };
}

std::vector<Option> running_options() {
  return {
      {"jobs", single, integer, "N", "Cores to use (default: all)", with_limits,
       [](Settings& s, const Word& word) { s.job.budget.threads = positive<int>(word.text); }, Scope::run, 'j'},
      {"timeout", single, number, "SECONDS", "Time limit for one model (default: 600)", with_limits,
       [](Settings& s, const Word& word) { s.job.budget.seconds = s.output.timeout = positive<double>(word.text); },
       Scope::model_limit},
      {"max-memory", single, byte_size, "SIZE", "Limit for tensors, such as 2G (default: half of all memory)",
       with_limits,
       [](Settings& s, const Word& word) { s.job.budget.memory = bytes_in(word.text); }, Scope::run},
  };
}

std::vector<Option> folder_options() {
  return {
      {"exclude", list, pattern, "GLOB", "Leave out the files and folders that match", with_rules,
       [](Settings& s, const Word& word) { s.zoo.exclude.push_back(word.text); }, Scope::command_line_run},
      {"shard", single, text, "K/N", "Do only the Kth of N parts", with_rules,
       [](Settings& s, const Word& word) { s.zoo.shard = Shard::parse(word.text); }, Scope::command_line_run},
      {"copy-rest", flag, text, "", "Also copy the files that are no models", Command::repair,
       [](Settings& s, const Word& word) { s.zoo.copy_rest = is_on(word.text); }, Scope::command_line_run},
  };
}

// clang-format on

}  // namespace

std::span<const OptionGroup> option_groups() {
  static const std::vector<OptionGroup> groups{
      {"Rules", rule_options()},
      {"Conversion", conversion_options()},
      {"Interface", interface_options()},
      {"Runtime", runtime_options()},
      {"Verification", verification_options()},
      {"Output", output_options()},
      {"Running", running_options()},
      {"Folders", folder_options()},
  };
  return groups;
}

}  // namespace onnxfix
