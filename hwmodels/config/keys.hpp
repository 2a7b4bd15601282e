#pragma once

#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "hwmodels/config/gpu_config.hpp"

namespace memwarp {

/// One key of a GPU config. Loading, `--set`, validation, `list` and the manual all come from these.
struct ConfigKey {
  /// The range of a list of numbers is that of each. A list of names is one of compressors.
  using Field = std::variant<int*, uint64_t*, double*, bool*, std::vector<double>*, std::vector<std::string>*,
                             PolicyName*>;

  std::string_view name;
  Field (*field)(GpuConfig&);
  std::string_view unit;
  double minimum;
  double maximum;
  std::string_view meaning;
  bool power_of_two = false;
  bool has_default = false;                          ///< Whether a config with no base may leave it out.
  std::vector<PolicyLabel> (*policies)() = nullptr;  ///< Those that it can name, if it names one.

  /// Parses, checks and stores a value. `place` starts the error message.
  void set(GpuConfig& config, std::string_view text, std::string_view place) const;
  /// The text with KB, MB and GB spelled KiB, MiB and GiB, which is what data sheets mean for a memory.
  std::string with_exact_units(std::string_view text) const;
  /// The value as set() reads it.
  std::string text(const GpuConfig& config) const;
  std::string range_text() const;
};

std::span<const ConfigKey> config_keys();
bool has_default_policies(const GpuConfig& config);
/// An unknown name is an error that suggests the nearest key.
const ConfigKey& find_config_key(std::string_view name, std::string_view place);

/// Every key's value as text, to tell configs apart by. Energies do not bear on the time.
std::vector<std::string> config_values(const GpuConfig& config, bool with_energies);

}  // namespace memwarp
