#include "sim/study/program_request.hpp"

#include "sim/study/fields.hpp"
#include "traces/file/json_text.hpp"

template <>
struct nlohmann::adl_serializer<memwarp::Assignment> {
  static void to_json(ordered_json& json, const memwarp::Assignment& setting) {
    json = ordered_json::array({setting.key, setting.value});
  }
  static void from_json(const ordered_json& json, memwarp::Assignment& setting) {
    setting = {json.at(0), json.at(1)};
  }
};

namespace memwarp {

void ProgramRequest::save(const fs::path& file) const {
  nlohmann::ordered_json list = nlohmann::ordered_json::array();
  for_each_field(*this, [&](const auto& field) { list.push_back(field); });
  write_file(file, json_text(list));
}

ProgramRequest ProgramRequest::load(const fs::path& file) {
  constexpr uint64_t kMaxBytes = 1 << 24;
  const nlohmann::ordered_json list = parse_json(read_text_file(file, kMaxBytes), file);
  ProgramRequest request;
  size_t next = 0;
  for_each_field(request, [&](auto& field) { list.at(next++).get_to(field); });
  return request;
}

}  // namespace memwarp
