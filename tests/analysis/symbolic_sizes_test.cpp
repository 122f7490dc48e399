#include "analysis/symbolic_sizes.h"

#include <fmt/ranges.h>

#include "io/onnx_text.h"
#include "shape_program.h"
#include "support/text_model.h"

namespace onnxfix {
namespace {

std::string shape_text(const Model& model, std::string_view name) {
  SymbolicSizes sizes(model);
  Strings dims;
  while (const auto size = sizes.size(value_named(model, name), std::ssize(dims))) dims.push_back(format_as(*size));
  return fmt::format("[{}]", fmt::join(dims, ", "));
}

/// What the size comes to in the program's run. Nothing if it has a variable that was made up.
std::optional<int64_t> value_in(const ShapeProgram& program, const Size& size) {
  return size
      .substituted([&](const std::string& name) {
        return program.dims.contains(name) ? program.dims.at(name) : Size::variable(name);
      })
      .number();
}

}  // namespace

TEST_CASE("sizes are followed through a decoder's attention") {
  const auto model = parse_model(R"(
    g (float[batch,seq,64] x, float[batch,4,past,16] cache, float[batch,"past + seq"] mask) => (float[] keys)
    <int64[1] zero = {0}, int64[1] one = {1}, int64[2] heads = {4, -1}, int64[2] flat = {-1, 64}, int64 step = {1}, int64 two = {2}> {
      rows = Reshape(x, flat)
      shape = Shape(x)
      batch = Gather(shape, zero)
      seq = Gather(shape, one)
      target = Concat<axis = 0>(batch, seq, heads)
      split = Reshape(rows, target)
      turned = Transpose<perm = [0, 2, 1, 3]>(split)
      keys = Concat<axis = 2>(cache, turned)
      cache_shape = Shape(cache)
      key_shape = Shape(keys)
      first = Gather(cache_shape, two)
      last = Gather(key_shape, two)
      positions = Range(first, last, step)
    })");
  CHECK(shape_text(*model, "rows") == "[batch*seq, 64]");
  CHECK(shape_text(*model, "keys") == "[batch, 4, past + seq, 16]");
  CHECK(shape_text(*model, "positions") == "[seq]");

  SymbolicSizes sizes(*model);
  CHECK(sizes.are_equal(value_named(*model, "keys"), 2, value_named(*model, "mask"), -1));
  CHECK_FALSE(sizes.are_equal(value_named(*model, "keys"), 2, value_named(*model, "cache"), 2));
  CHECK(sizes.dependence(*sizes.size(value_named(*model, "keys"), 2)).dims == std::set<std::string>{"past", "seq"});
}

TEST_CASE("sizes are followed through windows, functions and PyTorch's expand") {
  const auto model = parse_model(R"(
    g (float[1,1,h,w] x) => (float[] y) <float one = {1}, int64[4] ones = {1, 1, 1, 1}, int64 keep = {-1}> {
      half = custom.Halve(x)
      quarter = custom.Halve(half)
      shape = Shape(quarter)
      is_kept = Equal(shape, keep)
      target = Where(is_kept, ones, shape)
      y = Expand(one, target)
    }
    <domain: "custom", opset_import: ["": 13]>
    Halve (a) => (b) { b = MaxPool<kernel_shape = [3, 2], strides = [2, 2], pads = [1, 0, 1, 0]>(a) })");
  CHECK(shape_text(*model, "half") == "[1, 1, (h + 1) // 2, w // 2]");
  CHECK(shape_text(*model, "y") == "[1, 1, (h + 3) // 4, w // 4]");
}

TEST_CASE("a size that depends on data is a variable of its own, which says where it comes from") {
  const auto model = parse_model(R"(
    g (float[n] x, float[m] z) => (int64[] y) { a = NonZero(x)  b = NonZero(x)  c = Neg(a)  y = Concat<axis = 1>(a, a) })");
  SymbolicSizes sizes(*model);
  const Value& a = value_named(*model, "a");
  CHECK(sizes.are_equal(a, 1, value_named(*model, "c"), 1));
  CHECK_FALSE(sizes.are_equal(a, 1, value_named(*model, "b"), 1));
  const Size doubled = *sizes.size(value_named(*model, "y"), 1);
  CHECK(doubled == *sizes.size(a, 1) * 2);
  CHECK(sizes.dependence(doubled).nodes == std::set<const Node*>{a.producer()});
  CHECK(sizes.dependence(doubled).dims == std::set<std::string>{"n"});
}

TEST_CASE("dims without a real name are not taken to be equal") {
  const auto model = parse_model(R"(g (float[None,None,?,?,"batch-size"] x) => (float[] y) { y = Relu(x) })");
  CHECK(shape_text(*model, "y") == R"(["x[0]", "x[1]", "x[2]", "x[3]", "batch-size"])");
}

TEST_CASE("symbolic sizes agree with executed shapes") {
  size_t dims = 0;
  size_t expressed = 0;
  check_property(4000, [&] {
    const ShapeProgram program;
    SymbolicSizes sizes(program.model);
    RC_LOG() << exact_text.model(program.model) << fmt::format("{}\n", program.dims);
    for (const auto& [value, datum] : program.values) {
      const Tensor& tensor = datum.tensor();
      for (int64_t axis = 0; axis < tensor.rank(); ++axis, ++dims) {
        const auto size = sizes.size(*value, axis);
        const auto number = size ? value_in(program, *size) : std::nullopt;
        if (number && *number != tensor.dim(axis))
          RC_FAIL(fmt::format("{} is {}, but axis {} is {}", value->name, tensor, axis, *size));
        expressed += number.has_value();
      }
      for (const auto [element, size] : std::views::zip(tensor.ints(), sizes.elements(*value))) {
        if (size && value_in(program, *size).value_or(element) != element) {
          RC_FAIL(fmt::format("{} holds {}, not {}", value->name, element, *size));
        }
      }
    }
  });
  // Knowing nothing would agree with everything.
  CHECK(expressed > dims * 95 / 100);
}

}  // namespace onnxfix
