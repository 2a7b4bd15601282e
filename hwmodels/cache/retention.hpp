#pragma once

#include <cstdint>

namespace memwarp {

/// How long a cache should try to keep a line.
enum class Retention : uint8_t { kNormal, kEvictFirst, kEvictLast };

}  // namespace memwarp
