#include "kernels/user/workload_file.hpp"

#include <map>

#include "kernels/user/binding.hpp"
#include "kernels/user/buffer_outputs.hpp"
#include "kernels/user/workload_scope.hpp"

namespace memwarp {
namespace {

constexpr size_t kMaxLaunches = 4096;

/// The entries of a mapping whose keys are all known, so that they can be taken in any order.
class Section {
 public:
  Section(const YamlEntry& parent, std::string file, const std::vector<std::string>& keys)
      : place_(parent.place), file_(std::move(file)) {
    for (const YamlEntry& entry : yaml_entries(parent.value, file_)) {
      if (std::ranges::count(keys, entry.key) == 0)
        throw InputError("{}: unknown key '{}'{}", entry.place, entry.key, suggest(entry.key, keys));
      if (!entry.value.IsNull()) entries_.emplace(entry.key, entry);
    }
  }

  const YamlEntry* find(const std::string& key) const {
    return entries_.contains(key) ? &entries_.at(key) : nullptr;
  }
  const YamlEntry& require(const std::string& key) const {
    if (!entries_.contains(key)) throw InputError("{}: '{}' is missing", place_, key);
    return entries_.at(key);
  }
  std::vector<YamlEntry> mapping(const std::string& key) const {
    return entries_.contains(key) ? yaml_entries(require(key).value, file_) : std::vector<YamlEntry>{};
  }
  std::vector<YamlEntry> list(const std::string& key) const {
    return entries_.contains(key) ? yaml_items(require(key), file_) : std::vector<YamlEntry>{};
  }

 private:
  std::string place_;
  std::string file_;
  std::map<std::string, YamlEntry> entries_;
};

struct Launch {
  LaunchSpec spec;  ///< Without what depends on addresses.
  std::vector<ValueSpec> arguments;
  std::string persisting;
  std::string place;
};

struct Description {
  std::vector<ArgumentSpec> buffers;
  std::vector<ValueSpec> constants;
  std::vector<Launch> launches;
  BufferOutputs outputs;
  std::vector<std::string> weights;
  std::vector<std::string> compressible;
};

void read_parameters(const Section& top, const std::vector<Assignment>& settings, WorkloadScope& scope) {
  for (const YamlEntry& entry : top.mapping("parameters")) {
    const auto is_part = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
    if (entry.key.empty() || !std::ranges::all_of(entry.key, is_part) ||
        std::isdigit(static_cast<unsigned char>(entry.key.front())) != 0)
      throw InputError("{}: '{}' cannot be a macro's name", entry.place, entry.spelling);
    scope.parameters.push_back({entry.spelling, entry.scalar()});
  }
  for (const auto& [key, value] : settings) {
    at_place({.place = scope.file}, [&] { return scope.parameter(key); });
    std::ranges::find(scope.parameters, lower_case(key), [](const Assignment& one) {
      return lower_case(one.key);
    })->value = value;
  }
}

Dim3 read_dim3(const YamlEntry& entry, const WorkloadScope& scope) {
  const std::vector<YamlEntry> items = yaml_items(entry, scope.file);
  if (items.empty() || items.size() > 3)
    throw InputError("{}: {} needs one to three sizes", entry.place, entry.key);
  const auto size = [&](size_t axis) {
    return axis < items.size() ? static_cast<uint32_t>(scope.number(items[axis], 1, UINT32_MAX)) : 1;
  };
  return {size(0), size(1), size(2)};
}

Launch read_launch(const YamlEntry& entry, const Section& top, WorkloadScope& scope) {
  const Section own(entry, scope.file,
                    {"source", "kernel", "grid", "block", "cluster", "shared", "carveout", "max_registers",
                     "arguments", "persist"});
  const YamlEntry& source = own.find("source") != nullptr ? own.require("source") : top.require("source");
  Launch launch;
  ptx::KernelSource& code = launch.spec.source;
  code.name = scope.path(source);
  code.text = at_place(source, [&] { return read_text_file(code.name, ptx::kMaxSourceBytes); });
  code.is_file = true;
  for (const auto& [key, value] : scope.parameters) code.defines.push_back(fmt::format("{}={}", key, value));
  for (const YamlEntry& folder : top.list("include")) code.include_folders.push_back(scope.path(folder));
  if (const YamlEntry* limit = own.find("max_registers")) code.max_registers = scope.number(*limit, 1, 255);
  if (const YamlEntry* kernel = own.find("kernel")) launch.spec.kernel = scope.text(*kernel);

  ptx::LaunchRequest& request = launch.spec.request;
  request.grid = read_dim3(own.require("grid"), scope);
  request.block = read_dim3(own.require("block"), scope);
  at_place(entry, [&] { validate_launch_shape(request.grid, request.block); });
  if (const YamlEntry* cluster = own.find("cluster")) request.cluster = read_dim3(*cluster, scope);
  if (const YamlEntry* shared = own.find("shared"))
    request.dynamic_shared_bytes = scope.number(*shared, 0, INT32_MAX);
  if (const YamlEntry* carveout = own.find("carveout"))
    request.carveout_percent = scope.number(*carveout, 0, 100);
  if (const YamlEntry* persist = own.find("persist"))
    launch.persisting = scope.buffer(scope.text(*persist), *persist).name;
  launch.place = entry.place;
  if (const YamlEntry* arguments = own.find("arguments")) {
    launch.arguments = scope.values(*arguments);
    launch.place = arguments->place;
  }
  return launch;
}

ArgumentSpec read_array(YamlEntry entry, const WorkloadScope& scope) {
  if (lower_case(entry.scalar()).ends_with(".npy") && !entry.scalar().starts_with('@'))
    entry.value.reset(YAML::Node("@" + entry.scalar()));
  ArgumentSpec spec = scope.argument(entry);
  if (!spec.is_buffer())
    throw InputError("{}: expected TYPE[COUNT], TYPE[COUNT]:FILL or FILE.npy", entry.place);
  return spec;
}

Description describe(const Section& top, WorkloadScope& scope) {
  for (const YamlEntry& entry : top.mapping("buffers")) scope.buffers.push_back(read_array(entry, scope));
  for (const YamlEntry& entry : top.mapping("offsets"))
    scope.buffer(entry.key, entry).offset_bytes = scope.number(entry, 0, INT32_MAX);
  Description all{.buffers = scope.buffers};
  if (!top.mapping("constants").empty()) all.constants = scope.values(top.require("constants"));
  const std::vector<YamlEntry> launches = yaml_items(top.require("launches"), scope.file);
  if (launches.empty() || launches.size() > kMaxLaunches)
    throw InputError("{}: a workload has 1 to {} launches", top.require("launches").place, kMaxLaunches);
  for (const YamlEntry& entry : launches) all.launches.push_back(read_launch(entry, top, scope));
  for (const YamlEntry& entry : top.mapping("expect")) {
    const ArgumentSpec expected = read_array(entry, scope);
    all.outputs.expect(scope.buffer(entry.key, entry), expected);
  }
  for (const YamlEntry& entry : top.list("weights"))
    all.weights.push_back(scope.buffer(scope.text(entry), entry).name);
  for (const YamlEntry& entry : top.list("compressible"))
    all.compressible.push_back(scope.buffer(scope.text(entry), entry).name);
  if (const YamlEntry* tolerance = top.find("tolerance")) {
    all.outputs.tolerance = parse_number(scope.text(*tolerance));
    if (all.outputs.tolerance.value_or(-1) < 0)
      throw InputError("{}: tolerance must be a number, 0 or more", tolerance->place);
  }
  return all;
}

Workload build(const Description& all, const BuildContext& context) {
  DeviceMemory& memory = context.memory;
  for (uint64_t seed = 1; const ArgumentSpec& buffer : all.buffers) buffer.realise(memory, seed++, &context);
  memory.request_compression(all.compressible);
  Workload workload{.is_closed = true};
  std::vector<MistypedZeros> zeros;
  Signatures signatures;
  for (const Launch& launch : all.launches) {
    const std::pair key{launch.spec.source.name, launch.spec.kernel};
    if (!signatures.contains(key))
      signatures[key] = read_signature(launch.spec.source, launch.spec.kernel, context.gpu.architecture);
    std::vector<GivenValue> values;
    values.reserve(launch.arguments.size());
    for (const ValueSpec& argument : launch.arguments) values.push_back(argument.realise(memory));
    LaunchSpec& spec = workload.launches.emplace_back(launch.spec);
    spec.request.arguments = bind_arguments(signatures[key], values, launch.place, zeros);
    if (const Buffer* kept = memory.find(launch.persisting))
      spec.request.persisting = {kept->address, kept->bytes};
  }
  for (const ValueSpec& constant : all.constants)
    workload.constants.push_back(bind_constant(signatures, constant.realise(memory), constant.place, zeros));
  for (const std::string& name : all.weights)
    workload.weight_bytes = workload.weight_bytes.value_or(0) + memory.find(name)->bytes;
  all.outputs.attach(context, zeros, workload);
  return workload;
}

}  // namespace

bool is_workload_file(const std::string& path) {
  return lower_case(path).ends_with(".yaml") || lower_case(path).ends_with(".yml");
}

WorkloadFile load_workload_file(const std::string& path, const std::vector<Assignment>& settings,
                                const std::vector<std::string>& dumps) {
  const Section top({"", parse_yaml(read_text_file(path, kMaxYamlBytes), path), path + ":1"}, path,
                    {"source", "include", "parameters", "buffers", "offsets", "constants", "launches",
                     "expect", "tolerance", "weights", "compressible"});
  WorkloadScope scope{path};
  read_parameters(top, settings, scope);
  Description all = describe(top, scope);
  all.outputs.add_dumps(dumps, all.buffers);
  return {scope.parameters, [all](const BuildContext& context) { return build(all, context); }};
}

}  // namespace memwarp
