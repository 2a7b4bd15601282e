#include "traces/file/launch_json.hpp"

#include <nlohmann/json.hpp>

#include "common/error.hpp"

namespace memwarp {
namespace {

using Json = nlohmann::ordered_json;

constexpr uint64_t kMaxRegisterNames = 1 << 22;
constexpr uint64_t kMaxAddress = uint64_t{1} << 56;

template <class T>
T bounded(const Json& json, uint64_t limit, const char* what) {
  if (!json.is_number_unsigned() || json.get<uint64_t>() > limit)
    throw InputError("{} is out of range", what);
  return static_cast<T>(json.get<uint64_t>());
}

Dim3 read_dim3(const Json& json) {
  const auto part = [&](size_t axis) { return bounded<uint32_t>(json.at(axis), UINT32_MAX, "a dimension"); };
  return {part(0), part(1), part(2)};
}

Json write_instruction(const Instruction& instruction) {
  Json json{{"class", instruction.op},
            {"out", instruction.outputs},
            {"in", instruction.inputs},
            {"file", instruction.source.file},
            {"line", instruction.source.line}};
  if (instruction.parameter != 0) json["parameter"] = instruction.parameter;
  if (instruction.operations != 0) json["operations"] = instruction.operations;
  if (instruction.stall_cycles != 0) json["stall"] = instruction.stall_cycles;
  if (has_addresses(instruction.op)) {
    const MemoryInfo& memory = instruction.memory;
    json["memory"] = {{"space", memory.space},
                      {"bytes", memory.bytes},
                      {"l1", memory.l1},
                      {"l2", memory.l2},
                      {"prefetch", memory.prefetch_bytes}};
    if (memory.asynchronous) json["memory"]["asynchronous"] = true;
    if (memory.atomic != AtomicKind::kInteger) json["memory"]["atomic"] = memory.atomic;
  }
  return json;
}

Instruction read_instruction(const Json& json, const KernelCode& code) {
  const auto operands = [&](const Json& list) {
    std::vector<uint32_t> names;
    for (const Json& name : list)
      names.push_back(bounded<uint32_t>(name, code.register_names - 1, "a register"));
    return names;
  };
  Instruction instruction{
      .op = bounded<OpClass>(json.at("class"), kOpClassCount - 1, "an instruction's class"),
      .outputs = operands(json.at("out")),
      .inputs = operands(json.at("in")),
      .source = {bounded<uint32_t>(json.at("file"), code.files.size() - 1, "a file index"), json.at("line")}};
  if (json.contains("parameter"))
    instruction.parameter = bounded<uint32_t>(
        json["parameter"], instruction.op == OpClass::kCopyWait ? kMaxPendingCopyGroups : 1 << 20,
        "an instruction's parameter");
  if (json.contains("operations"))
    instruction.operations = bounded<uint16_t>(json["operations"], UINT16_MAX, "an instruction's operations");
  if (json.contains("stall"))
    instruction.stall_cycles = bounded<uint8_t>(json["stall"], UINT8_MAX, "an instruction's stall");
  if (!has_addresses(instruction.op)) return instruction;
  const Json& memory = json.at("memory");
  const auto hint = [&](const char* level) {
    return bounded<CacheHint>(memory.at(level), static_cast<int>(CacheHint::kBypass), "a cache hint");
  };
  instruction.memory = {
      bounded<Space>(memory.at("space"), static_cast<int>(Space::kGeneric), "an address space"),
      bounded<uint8_t>(memory.at("bytes"), 16, "an access's width"),
      hint("l1"),
      hint("l2"),
      bounded<uint16_t>(memory.at("prefetch"), 256, "a prefetch size"),
      instruction.op == OpClass::kLoad && memory.value("asynchronous", false)};
  if (memory.contains("atomic"))
    instruction.memory.atomic =
        bounded<AtomicKind>(memory["atomic"], static_cast<int>(AtomicKind::kWarpSum), "an atomic's kind");
  if (!std::has_single_bit(instruction.memory.bytes))
    throw InputError("an access's width is no power of two");
  return instruction;
}

Json write_buffers(const std::vector<BufferInfo>& buffers) {
  Json list = Json::array();
  for (const BufferInfo& buffer : buffers) {
    list.push_back({{"name", buffer.name}, {"address", buffer.address}, {"bytes", buffer.bytes}});
    if (buffer.compressible) list.back()["compressible"] = true;
  }
  return list;
}

std::vector<BufferInfo> read_buffers(const Json& list) {
  std::vector<BufferInfo> buffers;
  uint64_t free_from = 0;
  for (const Json& entry : list) {
    const BufferInfo buffer{entry.at("name"),
                            bounded<uint64_t>(entry.at("address"), kMaxAddress, "a buffer's address"),
                            bounded<uint64_t>(entry.at("bytes"), kMaxAddress, "a buffer's size"),
                            entry.value("compressible", false)};
    if (buffer.address < free_from) throw InputError("buffer '{}' overlaps the one before it", buffer.name);
    free_from = buffer.address + buffer.bytes;
    buffers.push_back(buffer);
  }
  return buffers;
}

KernelCode read_code(const Json& json) {
  KernelCode code{
      .files = json.at("files"),
      .register_names = bounded<uint32_t>(json.at("register_names"), kMaxRegisterNames, "register_names")};
  if (code.files.empty() || code.register_names == 0)
    throw InputError("the code names no file or no register");
  for (const Json& instruction : json.at("instructions"))
    code.instructions.push_back(read_instruction(instruction, code));
  uint32_t first = 0;
  for (const Json& length : json.at("run_lengths")) {
    code.runs.push_back(
        {first, bounded<uint32_t>(length, code.instructions.size() - first, "a run's length")});
    first += code.runs.back().count;
  }
  return code;
}

}  // namespace

Json launch_to_json(const LaunchInfo& launch) {
  Json json{{"kernel", launch.kernel},
            {"grid", {launch.grid.x, launch.grid.y, launch.grid.z}},
            {"block", {launch.block.x, launch.block.y, launch.block.z}},
            {"registers_per_thread", launch.registers_per_thread},
            {"static_shared_bytes", launch.static_shared_bytes},
            {"dynamic_shared_bytes", launch.dynamic_shared_bytes},
            {"local_bytes", launch.local_bytes},
            {"spill_bytes", launch.spill_bytes},
            {"buffers", write_buffers(launch.buffers)},
            {"shared_variables", write_buffers(launch.shared_variables)},
            {"files", launch.code.files},
            {"register_names", launch.code.register_names},
            {"instructions", Json::array()},
            {"run_lengths", Json::array()}};
  if (launch.cluster != Dim3{}) json["cluster"] = {launch.cluster.x, launch.cluster.y, launch.cluster.z};
  if (launch.blocks_wait) json["blocks_wait"] = true;
  if (launch.carveout_percent) json["carveout_percent"] = *launch.carveout_percent;
  if (launch.persisting.bytes != 0)
    json["persisting"] = {{"address", launch.persisting.address}, {"bytes", launch.persisting.bytes}};

  for (const Instruction& instruction : launch.code.instructions)
    json["instructions"].push_back(write_instruction(instruction));
  for (const Run& run : launch.code.runs) json["run_lengths"].push_back(run.count);
  return json;
}

LaunchInfo launch_from_json(const Json& json) {
  const auto size = [&](const char* key, uint64_t limit) {
    return bounded<uint32_t>(json.at(key), limit, key);
  };
  LaunchInfo launch{.kernel = json.at("kernel"),
                    .grid = read_dim3(json.at("grid")),
                    .block = read_dim3(json.at("block")),
                    .registers_per_thread = static_cast<int>(size("registers_per_thread", 255)),
                    .static_shared_bytes = size("static_shared_bytes", UINT32_MAX),
                    .dynamic_shared_bytes = size("dynamic_shared_bytes", UINT32_MAX),
                    .local_bytes = size("local_bytes", 1 << 20),
                    .spill_bytes = size("spill_bytes", UINT32_MAX),
                    .code = read_code(json)};
  if (json.contains("cluster")) launch.cluster = read_dim3(json["cluster"]);
  launch.blocks_wait = json.value("blocks_wait", false);
  validate_launch_shape(launch.grid, launch.block, launch.cluster);
  if (json.contains("carveout_percent")) launch.carveout_percent = size("carveout_percent", 100);
  if (json.contains("persisting")) {
    launch.persisting = {
        bounded<uint64_t>(json["persisting"].at("address"), kMaxAddress, "the persisting window"),
        bounded<uint64_t>(json["persisting"].at("bytes"), kMaxAddress, "the persisting window")};
  }
  launch.buffers = read_buffers(json.at("buffers"));
  launch.shared_variables = read_buffers(json.value("shared_variables", Json::array()));
  return launch;
}

}  // namespace memwarp
