#include "python_options.h"

#include "option_table.h"

namespace onnxfix {
namespace {

constexpr std::string_view module_header =
    R"("""The options of the Python package. Generated: onnxfix explain --python-options > python/onnxfix/_options.py"""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, TypedDict

if TYPE_CHECKING:
    from typing import TypeAlias

    from numpy.typing import ArrayLike

    File: TypeAlias = str | os.PathLike[str]


class Options(TypedDict, total=False):
    """The command line's options, with underscores. Each function takes those of its command."""

    #: Read options from here, not from the nearest onnxfix.toml
    config: File
    #: Read no onnxfix.toml
    no_config: bool
)";

std::string_view python_value_type(Option::Content content) {
  switch (content) {
    case Option::Content::text:
    case Option::Content::pattern: return "str";
    case Option::Content::integer: return "int";
    case Option::Content::number: return "float";
    case Option::Content::byte_size: return "int | str";
    case Option::Content::dims: return "Sequence[int | str]";
    case Option::Content::program:
    case Option::Content::path:
    case Option::Content::name_or_path: return "File";
    case Option::Content::values_or_path: return "File | ArrayLike";
  }
  std::unreachable();
}

std::string python_type(const Option& option) {
  if (option.name == "test-data") return "File | Mapping[str, ArrayLike]";
  const std::string_view value = python_value_type(option.content);
  switch (option.form) {
    case Option::Form::flag: return "bool";
    case Option::Form::single: return std::string(value);
    case Option::Form::list:
    case Option::Form::comma_list: return fmt::format("{0} | Sequence[{0}]", value);
    case Option::Form::table: return fmt::format("Mapping[str, {}]", value);
  }
  std::unreachable();
}

}  // namespace

std::string python_options_module() {
  std::string module(module_header);
  for (const OptionGroup& group : option_groups()) {
    for (const Option& option : group.options) {
      if (option.scope == Option::Scope::command_line_run) continue;
      std::string name(option.name);
      std::ranges::replace(name, '-', '_');
      module += fmt::format("    #: {}\n    {}: {}\n", option.help, name, python_type(option));
    }
  }
  return module;
}

}  // namespace onnxfix
