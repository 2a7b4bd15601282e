#include "kernels/builtin_source.hpp"

#include "common/error.hpp"
#include "common/files.hpp"
#include "common/text.hpp"

namespace memwarp {
namespace {

std::string with_includes(const fs::path& file) {
  const auto text = find_embedded(embedded_kernels(), file.string());
  if (!text) throw std::logic_error(fmt::format("no kernel is embedded as '{}'", file.string()));
  constexpr std::string_view kInclude = "#include \"";
  std::string whole;
  for (size_t number = 1; const std::string& line : split(*text, '\n')) {
    ++number;
    if (!line.starts_with(kInclude)) {
      whole += line + "\n";
      continue;
    }
    const fs::path header =
        (file.parent_path() / line.substr(kInclude.size(), line.size() - kInclude.size() - 1))
            .lexically_normal();
    whole += fmt::format("#line 1 \"kernels/{}\"\n{}#line {} \"kernels/{}\"\n", header.string(),
                         with_includes(header), number, file.string());
  }
  return whole;
}

}  // namespace

ptx::KernelSource builtin_source(std::string_view file, const std::vector<Macro>& macros) {
  ptx::KernelSource source{.name = fmt::format("kernels/{}", file), .text = with_includes(file)};
  for (const Macro& macro : macros) source.defines.push_back(macro.definition);
  return source;
}

}  // namespace memwarp
