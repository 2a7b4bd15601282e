#pragma once

#include "kernels/builtin_source.hpp"
#include "kernels/formats/format.hpp"
#include "kernels/workload.hpp"

namespace memwarp {

/// The `format` parameter. The first of `names` is the default.
Parameter format_parameter(std::vector<std::string> names, const std::string& meaning = "Of the weights");
/// ELEMENT and SCALE, for a kernel that includes elements.cuh.
std::vector<Macro> with_format_macros(const Quantizer& quantizer, std::vector<Macro> others);

}  // namespace memwarp
