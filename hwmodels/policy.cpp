#include "hwmodels/policy.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"
#include "hwmodels/config/names.hpp"

namespace memwarp {

std::vector<std::string> names_of(const std::vector<PolicyLabel>& labels) {
  std::vector<std::string> names(labels.size());
  std::ranges::transform(labels, names.begin(), &PolicyLabel::name);
  return names;
}

void fail_unknown_policy(std::string_view name, const std::vector<PolicyLabel>& known) {
  const std::vector<std::string> names = names_of(known);
  throw InputError("unknown policy '{}'{}. Known: {}", name, suggest(name, names), join(names));
}

void require_new_policy_name(const std::string& name, const std::vector<PolicyLabel>& known) {
  if (std::ranges::count(known, name, &PolicyLabel::name) != 0)
    throw InputError("a policy of this kind is named '{}' already", name);
  require_config_can_name("policy", name);
}

void fail_policy_without_maker(const std::string& name) {
  throw InputError("the policy '{}' needs a function that makes it", name);
}

}  // namespace memwarp
