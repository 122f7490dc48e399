#include "io/test_data.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <filesystem>

#include "io/decode.h"
#include "io/npy.h"
#include "io/text_format.h"
#include "ir/cast.h"
#include "ir/map.h"
#include "support/scratch.h"

namespace onnxfix {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;
using namespace std::string_literals;
using enum DataType;

std::unique_ptr<Model> with_interface(const std::string& interface) {
  return decode_model(Bytes(text_to_binary("<ir_version: 10> g " + interface + " {}", Format::onnx_text)));
}

Bytes npy(const std::string& dict, const std::string& data) {
  return Bytes("\x93NUMPY\1\0"s + static_cast<char>(dict.size()) + '\0' + dict + data);
}

Tensor values(const std::string& text, const Type& type) { return read_datum(text, type).tensor(); }

TEST_CASE("a .npy file may be big-endian and in Fortran order", "[test_data]") {
  const Bytes file = npy("{'descr': '>i2', 'fortran_order': True, 'shape': (2L, 3L)}", "\0\1\0\4\0\2\0\5\0\3\0\6"s);
  CHECK(decode_npy(file) == Tensor::of<int16_t>({2, 3}, {1, 2, 3, 4, 5, 6}));
}

TEST_CASE("a bad .npy file is refused with the cause", "[test_data]") {
  const auto [dict, cause] = GENERATE(table<std::string, std::string>({
      {"{'descr': '|O', 'shape': (1,)}", "pickled"},
      {"{'descr': [('a', '<f4')], 'shape': (1,)}", "neither numbers nor strings"},
      {"{'descr': '<f16', 'shape': (1,)}", "'f16'"},
      {"{'descr': '<f4', 'shape': (2,)}", "4 bytes of data"},
      {"{'descr': '<f4', 'shape': (-1,)}", "no shape"},
      {"{'descr': '<f4', 'shape': (4294967296, 4294967296)}", "overflows"},
      {"{'descr': '<U1', 'shape': (1,)}", "not Unicode"},
  }));
  CHECK_THROWS_WITH(decode_npy(npy(dict, "abcd")), ContainsSubstring(cause));
  CHECK_THROWS_AS(decode_npz(npy(dict, "")), FileError);
}

TEST_CASE("values take the declared type and shape", "[test_data]") {
  const Type rows = Type::tensor(int64, Dims{Dim::named("batch"), Dim::named("length")});
  CHECK(values("[1, 2, -3]", rows) == Tensor::of<int64_t>({1, 3}, {1, 2, -3}));
  CHECK(values("1,2,3,4", Type::tensor(float32, Dims{{}, 2})) == Tensor::of<float>({2, 2}, {1, 2, 3, 4}));
  CHECK(values("0.5", Type::tensor(float32, Shape{2})) == Tensor::list<float>({0.5, 0.5}));
  CHECK(values("True", Type::tensor(boolean, Shape{})) == Tensor::scalar(true));
  CHECK(values("a, b", Type::tensor(string)) == Tensor::list<std::string>({"a", " b"}));
  CHECK_THROWS_AS(values("1,2,3", Type::tensor(float32, Shape{2})), UsageError);
  CHECK_THROWS_AS(values("1.5", rows), UsageError);
  CHECK_THROWS_AS(values("300", Type::tensor(uint8)), UsageError);
  CHECK_THROWS_AS(values("missing.npy", rows), FileError);
}

TEST_CASE("saved data reads back", "[test_data]") {
  const auto model = with_interface(
      "(string[2] text, optional(float[1]) maybe) => (bfloat16[1] narrow, seq(map(string, float)) scores)");
  const Map scores = make_map(Tensor::list<std::string>({"b", "a"}), Tensor::list<float>({1, 2}));
  const TestData saved{{{"text", Tensor::list<std::string>({"größe", ""})}, {"maybe", {}}},
                       {{"narrow", cast(Tensor::list<float>({3}), bfloat16)}, {"scores", Sequence{{scores}}}}};
  const Scratch folder;
  save_test_data(folder.path("test_data_set_0"), saved, model->graph(), GENERATE(DataFormat::npy, DataFormat::pb), {});

  const TestData read = read_test_data(folder.path(""), model->graph()).at(0);
  CHECK(read.inputs.at("text").tensor() == saved.inputs.at("text").tensor());
  CHECK(read.inputs.at("maybe").is_none());
  CHECK(read.outputs.at("narrow").tensor() == saved.outputs.at("narrow").tensor());
  const Map& map = read.outputs.at("scores").sequence().items.at(0).map();
  CHECK(map.keys == Tensor::list<std::string>({"a", "b"}));
  CHECK(map.values == Tensor::list<float>({2, 1}));
}

TEST_CASE("no name leads out of the folder", "[test_data]") {
  const std::string name = GENERATE("../up"s, "/root"s, ".."s, "a/b:0"s, "nul\0l"s, std::string(300, 'x'));
  const auto model = with_interface("(float x) => (float y)");
  model->graph().outputs()[0]->name = name;
  const Scratch folder;
  const Strings paths =
      save_test_data(folder.path(""), {.outputs = {{name, Tensor::scalar(1.0F)}}}, model->graph(), DataFormat::npy, {});
  CHECK(fs::path(paths.at(0)).parent_path() / "" == folder.path(""));
  CHECK(read_test_data(folder.path(""), model->graph()).at(0).outputs.contains(name));
}

TEST_CASE("an array that the model has no name for is an error", "[test_data]") {
  const Scratch folder;
  folder.write("z.npy", std::string(npy("{'descr': '|u1', 'shape': ()}", "a").view()));
  CHECK_THROWS_WITH(read_test_data(folder.path(""), with_interface("(float x) => (float y)")->graph()),
                    ContainsSubstring("'z' is none of the model's inputs and outputs: 'x', 'y'"));
}

}  // namespace
}  // namespace onnxfix
