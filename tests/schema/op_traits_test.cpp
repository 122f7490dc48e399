#include "schema/op_traits.h"

#include <catch2/catch_test_macros.hpp>
#include <map>

#include "schema/schema.h"
#include "support/text_model.h"

namespace onnxfix {

TEST_CASE("every op has a row of traits") {
  for (const std::string& domain : op_domains()) {
    for (const std::string& type : op_types(domain)) {
      INFO("add " << domain << "." << type << " to lib/schema/op_traits.cpp");
      CHECK(find_traits({type, domain}) != nullptr);
    }
  }
}

TEST_CASE("every row of traits names an op, and no more operands than it has") {
  for (const OpName& op : ops_with_traits()) {
    INFO(format_as(op));
    size_t most_inputs = 0;
    REQUIRE_FALSE(schema_versions(op).empty());
    for (const Schema& schema : schema_versions(op)) most_inputs = std::max(most_inputs, schema.inputs.size());
    CHECK(find_traits(op)->roles.size() <= most_inputs);
  }
}

TEST_CASE("an operand that the standard calls axes, indices or a shape has that role") {
  const std::map<std::string, Role> roles{{"axes", Role::axes}, {"indices", Role::indices}, {"shape", Role::shape}};
  for (const OpName& op : ops_with_traits()) {
    const Schema& newest = schema_versions(op).back();
    for (size_t i = 0; i < newest.inputs.size(); ++i) {
      INFO(format_as(op) << " " << newest.inputs[i].name);
      if (roles.contains(newest.inputs[i].name)) CHECK(find_traits(op)->role(i) == roles.at(newest.inputs[i].name));
    }
  }
}

TEST_CASE("a local function doesn't inherit the traits of the op that it is named like") {
  const auto model = parse_model(R"(g (float[2] x) => (float[2] y) { h = Identity(x)  y = Relu(h) }
    <domain: "", opset_import: ["": 13]> Identity (a) => (b) { b = Neg(a) })");
  CHECK_FALSE(has_trait(*value_named(*model, "h").producer(), Trait::moves));
  CHECK(has_trait(*value_named(*model, "y").producer(), Trait::orders));
}

}  // namespace onnxfix
