#pragma once

#include <functional>
#include <span>

#include "common/files.hpp"

namespace memwarp {

/// Fills the start of a buffer with a file's next bytes and returns their count, which is zero at the end.
/// Damage is an InputError that holds only the cause.
using ByteSource = std::function<size_t(std::span<char>)>;

/// A plain file, or one in gzip or xz, told apart by its first bytes.
ByteSource open_bytes(const fs::path& path);
/// Fills the buffer unless the source ends first, and returns the count of bytes.
size_t read_fully(const ByteSource& source, std::span<char> buffer);

}  // namespace memwarp
