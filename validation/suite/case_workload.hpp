#pragma once

#include "sim/study/plan.hpp"
#include "validation/suite/cases.hpp"

namespace memwarp {

/// What `memwarp run` makes of a case's arguments. An error names the case's row.
ResolvedWorkload workload_of(const SuiteCase& one);

}  // namespace memwarp
