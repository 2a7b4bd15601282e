#include "hwmodels/policy.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"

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
  if (split_list(lower_case(name)) != std::vector{name})
    throw InputError("a config cannot name the policy '{}': use lower case, with no ',' or '+'", name);
}

void fail_policy_without_maker(const std::string& name) {
  throw InputError("the policy '{}' needs a function that makes it", name);
}

}  // namespace memwarp
