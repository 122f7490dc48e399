#pragma once

#include <string>

#include "report/result.h"

namespace onnxfix {

std::string json_report(const Result& result);

}  // namespace onnxfix
