#include "kernels/formats/format_parameters.hpp"
#include "kernels/builtin_source.hpp"

namespace memwarp {

Parameter format_parameter(std::vector<std::string> names, const std::string& meaning) {
  const std::string first = names.front();
  return {"format", first, std::move(names), meaning};
}

std::vector<Macro> with_format_macros(const Quantizer& quantizer, std::vector<Macro> others) {
  others.emplace_back("ELEMENT", info_of(quantizer.format->element).macro);
  others.emplace_back("SCALE", macro_of(quantizer.scale_type()));
  return others;
}

}  // namespace memwarp
