#include "report/json_report.h"

#include <limits>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "base/utf8.h"
#include "report/escape.h"

namespace onnxfix {
namespace {

using Json = nlohmann::ordered_json;

constexpr int schema_version = 1;

// Each `fields` lists the keys of a struct once, for writing and for reading.

template <class T, class Struct>
concept Is = std::same_as<std::remove_const_t<T>, Struct>;

void fields(Is<Finding> auto& finding, auto field) {
  field("rule", finding.rule);
  field("severity", finding.severity);
  field("fixed", finding.fixed);
  field("fix", finding.safety);
  field("location", finding.location);
  field("message", finding.message);
  field("help", finding.help);
}

void fields(Is<Verification> auto& verification, auto field) {
  field("verdict", verification.verdict);
  field("max_abs_diff", verification.max_abs_diff);
  field("reason", verification.reason);
  field("rules", verification.rules);
  field("fixes", verification.fixes);
  field("fixes_exercised", verification.fixes_exercised);
  field("regions", verification.regions);
  bool whole_model_ran = !verification.runs.empty();
  field("whole_model_ran", whole_model_ran);
  field("runs", verification.runs);
  field("supplied", verification.supplied);
  field("notes", verification.notes);
  field("end_to_end_diff", verification.end_to_end_diff);
  field("runtime", verification.runtime);
  field("end_to_end_share", verification.end_to_end_share);
}

void fields(Is<ModelSummary> auto& model, auto field) {
  field("producer", model.producer);
  field("opset", model.opset);
  field("nodes", model.nodes);
  field("bytes", model.bytes);
}

void fields(Is<Picture::Box> auto& box, auto field) {
  field("label", box.label);
  field("changed", box.changed);
}

void fields(Is<Picture> auto& picture, auto field) {
  field("boxes", picture.boxes);
  field("arrows", picture.arrows);
}

void fields(Is<Hunk> auto& hunk, auto field) {
  field("location", hunk.location);
  field("lines", hunk.lines);
  field("before", hunk.before);
  field("after", hunk.after);
}

void fields(Is<WeightChange> auto& weight, auto field) {
  field("location", weight.location);
  field("type", weight.type);
  field("elements", weight.elements);
  field("differing", weight.differing);
  field("max_abs_diff", weight.max_abs_diff);
}

void fields(Is<LayerError> auto& layer, auto field) {
  field("location", layer.location);
  field("op", layer.op);
  field("value", layer.value);
  field("relative_error", layer.relative_error);
  field("cosine", layer.cosine);
}

void fields(Is<NumericDiff> auto& numbers, auto field) {
  field("runs", numbers.runs);
  field("obstacle", numbers.obstacle);
  field("mismatches", numbers.mismatches);
  field("first_divergence", numbers.first_divergence);
  field("max_abs_diff", numbers.max_abs_diff);
  field("layers", numbers.layers);
}

void fields(Is<Diff> auto& diff, auto field) {
  field("nodes_added", diff.nodes_added);
  field("nodes_removed", diff.nodes_removed);
  field("nodes_changed", diff.nodes_changed);
  field("nodes_moved", diff.nodes_moved);
  field("values_renamed", diff.values_renamed);
  field("hunks", diff.hunks);
  field("omitted_lines", diff.omitted_lines);
  field("weights", diff.weights);
  field("numbers", diff.numbers);
}

void fields(Is<Result> auto& result, auto field) {
  int schema = schema_version;
  field("schema", schema);
  if (schema != schema_version) throw FileError("its schema is {}, not {}", schema, schema_version);
  field("input", result.input);
  field("output", result.output);
  field("compared_with", result.compared_with);
  field("status", result.status);
  field("written", result.written);
  field("data_files", result.data_files);
  field("seconds", result.seconds);
  field("error", result.error);
  field("model", result.model);
  field("simplified", result.simplified);
  field("findings", result.findings);
  field("verification", result.verification);
  field("diff", result.diff);
}

std::string_view format_as(Severity severity) { return severity == Severity::error ? "error" : "warning"; }
std::string_view format_as(Safety safety) {
  return safety == Safety::safe ? "safe" : safety == Safety::unsafe ? "unsafe" : "none";
}

constexpr Severity last(Severity) { return Severity::warning; }
constexpr Safety last(Safety) { return Safety::none; }
constexpr Status last(Status) { return Status::error; }
constexpr Verdict last(Verdict) { return Verdict::differs; }

template <class T>
concept Optional = requires(T value) { value.has_value(); };

template <class T>
Json write(const T& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    return value;
  } else if constexpr (std::is_enum_v<T>) {
    return format_as(value);
  } else if constexpr (std::is_same_v<T, std::string>) {
    return bytes_to_unicode(value);
  } else if constexpr (std::ranges::range<T>) {
    Json list = Json::array();
    for (const auto& item : value) list.push_back(write(item));
    return list;
  } else {
    Json object;
    fields(value, [&]<class Member>(const char* key, const Member& member) {
      if constexpr (!Optional<Member>) {
        object[key] = write(member);
      } else if (member) {
        object[key] = write(*member);
      }
    });
    return object;
  }
}

template <class T>
void read(const Json& json, T& value) {
  if constexpr (std::is_same_v<T, double>) {
    value = json.is_null() ? std::numeric_limits<double>::infinity() : json.get<double>();
  } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::array<size_t, 2>>) {
    json.get_to(value);
  } else if constexpr (std::is_enum_v<T>) {
    const auto name = json.get<std::string>();
    for (value = {}; format_as(value) != name; value = static_cast<T>(std::to_underlying(value) + 1)) {
      if (value == last(value)) throw FileError("it has the unknown word '{}'", name);
    }
  } else if constexpr (std::is_same_v<T, std::string>) {
    if (!json.is_null()) value = unicode_to_bytes(json.get<std::string>());
  } else if constexpr (std::ranges::range<T>) {
    for (const Json& item : json.get_ref<const Json::array_t&>()) read(item, value.emplace_back());
  } else {
    fields(value, [&]<class Member>(const char* key, Member& member) {
      if constexpr (Optional<Member>) {
        if (json.contains(key)) read(json[key], member.emplace());
      } else if (json.contains(key) || !std::is_same_v<Member, std::string>) {
        read(json.at(key), member);
      }
    });
  }
}

Json to_json(const Result& result) {
  Json json = write(result);
  if (result.output.empty()) json["output"] = nullptr;
  if (result.compared_with.empty()) json.erase("compared_with");
  if (result.error.empty()) json.erase("error");
  return json;
}

/// In the log of a CI job, "##[" would start a command.
std::string dump(const Json& json, int indent) {
  return substitute(json.dump(indent, ' ', true), {{"##[", "##\\u005b"}, {"##vso[", "##vso\\u005b"}}) + "\n";
}

}  // namespace

std::string json_report(const Result& result) { return dump(to_json(result), 2); }

std::string json_report(std::span<const Result> results) {
  Json json{{"schema", schema_version}, {"models", Json::array()}};
  for (const Result& result : results) json["models"].push_back(to_json(result));
  return dump(json, 2);
}

std::string json_line(const Result& result) { return dump(to_json(result), -1); }

Result parse_json_line(std::string_view line) {
  try {
    // Copying a JSON value recurses, so depth has to be bounded.
    const auto shallow = [](int depth, Json::parse_event_t, Json&) {
      return depth < 16 ? true : throw FileError("it is nested too deeply");
    };
    Result result;
    read(Json::parse(line, shallow), result);
    return result;
  } catch (const Json::parse_error&) {
    throw FileError("not a line of an onnxfix report: it is not JSON");  // The parser's words would quote the file.
  } catch (const std::exception& error) {
    throw FileError("not a line of an onnxfix report: {}", error.what());
  }
}

}  // namespace onnxfix
