#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace memwarp {

/// A way of making one of the hardware's choices, which a config names. `make` gives an instance for one
/// part, so an instance is never used by two threads at once.
template <class Interface, class... Arguments>
struct Policy {
  std::string name;
  std::string summary;
  std::function<std::unique_ptr<Interface>(Arguments...)> make;
  bool is_own = false;  ///< Whether this program has registered it.
};

/// The name of a registered policy. Its characters last as long as the program.
using PolicyName = std::string_view;

/// All that are known of one kind. The build defines it from the files in the kind's folder.
template <class Kind>
std::deque<Kind>& policies();

struct PolicyLabel {
  PolicyName name;
  std::string_view summary;
  bool is_own;
};

template <class Kind>
std::vector<PolicyLabel> policy_labels() {
  std::vector<PolicyLabel> labels;
  for (const Kind& policy : policies<Kind>()) labels.push_back({policy.name, policy.summary, policy.is_own});
  return labels;
}

std::vector<std::string> names_of(const std::vector<PolicyLabel>& labels);
/// An unknown name is an error that lists the known ones.
[[noreturn]] void fail_unknown_policy(std::string_view name, const std::vector<PolicyLabel>& known);
/// An error unless a config can name it, and no other has that name.
void require_new_policy_name(const std::string& name, const std::vector<PolicyLabel>& known);

template <class Kind>
const Kind& find_policy(std::string_view name) {
  for (const Kind& policy : policies<Kind>()) {
    if (policy.name == name) return policy;
  }
  fail_unknown_policy(name, policy_labels<Kind>());
}

[[noreturn]] void fail_policy_without_maker(const std::string& name);

/// Adds a policy of a program's own, which configs can name from then on. Call it before anything is
/// simulated.
template <class Interface, class... Arguments>
void register_policy(Policy<Interface, Arguments...> policy) {
  using Kind = Policy<Interface, Arguments...>;
  require_new_policy_name(policy.name, policy_labels<Kind>());
  if (!policy.make) fail_policy_without_maker(policy.name);
  policy.is_own = true;
  policies<Kind>().push_back(std::move(policy));
}

}  // namespace memwarp
