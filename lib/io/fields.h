#pragma once

// The field numbers of onnx.proto and onnx-data.proto, by message.

namespace onnxfix::field {

// clang-format off
namespace model      { enum { ir_version = 1, producer_name = 2, producer_version = 3, domain = 4, model_version = 5,
                              doc_string = 6, graph = 7, opset_import = 8, metadata_props = 14, functions = 25 }; }
namespace opset      { enum { domain = 1, version = 2 }; }
namespace function   { enum { name = 1, input = 4, output = 5, attribute = 6, node = 7, doc_string = 8, opset_import = 9,
                              domain = 10, attribute_proto = 11, value_info = 12, overload = 13 }; }
namespace graph      { enum { node = 1, name = 2, initializer = 5, input = 11, output = 12, value_info = 13,
                              sparse_initializer = 15 }; }
namespace node       { enum { input = 1, output = 2, name = 3, op_type = 4, attribute = 5, domain = 7, overload = 8 }; }
namespace attribute  { enum { name = 1, f = 2, i = 3, s = 4, t = 5, g = 6, floats = 7, ints = 8, strings = 9,
                              tensors = 10, graphs = 11, tp = 14, type_protos = 15, type = 20, ref_attr_name = 21,
                              sparse_tensor = 22, sparse_tensors = 23 }; }
namespace value_info { enum { name = 1, type = 2 }; }
namespace type       { enum { tensor = 1, sequence = 4, map = 5, sparse_tensor = 8, optional = 9 }; }
/// The messages within TypeProto share these: a tensor has `element` and `shape`, a map `element` and `map_value`.
namespace type_part  { enum { element = 1, content = 1, shape = 2, map_value = 2 }; }
namespace shape      { enum { dim = 1 }; }
namespace dim        { enum { value = 1, param = 2 }; }
namespace tensor     { enum { dims = 1, data_type = 2, string_data = 6, name = 8, external_data = 13,
                              data_location = 14 }; }
namespace sparse     { enum { values = 1, indices = 2, dims = 3 }; }
namespace entry      { enum { key = 1, value = 2 }; }
/// SequenceProto and OptionalProto.
namespace container  { enum { name = 1, elem_type = 2, tensors = 3, sequences = 5, maps = 6 }; }
namespace map        { enum { name = 1, key_type = 2, keys = 3, string_keys = 4, values = 5 }; }
// clang-format on

}  // namespace onnxfix::field
