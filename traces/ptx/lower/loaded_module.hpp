#pragma once

#include <set>

#include "traces/device_memory.hpp"
#include "traces/ptx/parse/module.hpp"

namespace memwarp::ptx {

/// The `__constant__` variable that has this name in the source. It is an error if there is none, or if it is
/// smaller than `bytes`.
const Variable& find_constant(const Module& module, const std::string& name, size_t bytes);
bool has_constant(const Module& module, const std::string& name);

struct MachineCode;
struct Program;

/// A module's `__device__` and `__constant__` variables. Each gets memory when it is first named, and keeps
/// it from launch to launch.
class LoadedModule {
 public:
  LoadedModule(std::shared_ptr<const Module> module, DeviceMemory& memory)
      : module_(std::move(module)), memory_(&memory) {}

  const Module& module() const { return *module_; }
  /// Goes on with another compilation of the same source. The variables keep their values.
  void rebind(std::shared_ptr<const Module> module) {
    if (module == module_) return;
    module_ = std::move(module);
    address_taken_.clear();
    programs_.clear();
  }
  /// Writes the start of the `__constant__` variable that has this name in the source.
  void set_constant(const std::string& name, std::span<const std::byte> bytes);

  /// Gives each variable its first value again.
  void reset_variables();

  const Variable* find_variable(const std::string& name) const;
  /// Within the variable's own space.
  uint64_t address_of(const Variable& variable);
  uint64_t address_of(const Function& function);

  /// Where the blocks of a grid count their arrivals, for cooperative groups.
  uint64_t grid_workspace();

  std::vector<std::byte>& constants() { return constants_; }
  /// The functions that an indirect call could reach, by their index in the module.
  const std::set<size_t>& address_taken() const { return address_taken_; }

  /// A kernel, its machine code, and whether hazards are looked for.
  using ProgramKey = std::tuple<const Function*, std::shared_ptr<const MachineCode>, bool>;
  /// Null until it has been lowered. It holds the addresses of these variables.
  std::shared_ptr<const Program>& program(const ProgramKey& key) { return programs_[key]; }

 private:
  void initialise(const Variable& variable, uint64_t address);
  uint64_t resolve(const Variable::Relocation& relocation);

  std::shared_ptr<const Module> module_;
  DeviceMemory* memory_;
  std::map<std::string, uint64_t> addresses_;
  std::vector<std::byte> constants_;
  std::set<size_t> address_taken_;
  std::map<ProgramKey, std::shared_ptr<const Program>> programs_;
};

}  // namespace memwarp::ptx
