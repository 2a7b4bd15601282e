#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/error.hpp"
#include "common/text.hpp"

namespace memwarp {

/// For a name that a program registers. `kind` is what the error calls its owner.
inline void require_config_can_name(std::string_view kind, const std::string& name) {
  if (split_list(lower_case(name)) != std::vector{name})
    throw InputError("a config cannot name the {} '{}': use lower case, with no ',' or '+'", kind, name);
}

}  // namespace memwarp
