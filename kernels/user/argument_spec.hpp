#pragma once

#include <functional>

#include "kernels/user/npy.hpp"
#include "traces/device_memory.hpp"

namespace memwarp {

struct BuildContext;

/// One `--arg`: NAME=TYPE:VALUE, NAME=TYPE[COUNT], NAME=TYPE[COUNT]:FILL, NAME=@FILE.npy or NAME=null.
struct ArgumentSpec {
  enum class Kind : uint8_t { kScalar, kNull, kFilled, kIota, kRandom, kFile };

  /// `description` is what follows NAME=, and `origin` starts an error's message.
  static ArgumentSpec parse(const std::string& name, const std::string& description, std::string_view origin);

  bool is_buffer() const { return kind >= Kind::kFilled; }
  /// Allocates and fills a buffer, if it is one. `seed` tells one random buffer from another. With a
  /// `context`, random values are made only if the run needs them.
  void realise(DeviceMemory& memory, uint64_t seed, const BuildContext* context = nullptr) const;

  std::string name;
  Kind kind = Kind::kScalar;
  ArrayShape shape;
  uint64_t bits = 0;  ///< Of the scalar, or of each element of a filled buffer.
  std::string file;
  uint64_t offset_bytes = 0;
};

/// Puts numbers in place of the expressions in what follows NAME=: a buffer's count, or a scalar's value.
/// `text_of` knows the names that may stand for a float.
std::string with_numbers(std::string description, const std::function<int64_t(std::string_view)>& evaluate,
                         const std::function<std::optional<std::string>(std::string_view)>& text_of);
/// Where the value starts, if the text is NAME=TYPE:VALUE.
std::optional<size_t> scalar_value_start(std::string_view argument);

/// The buffer of this name, or failing that, of this name in another case. `origin` starts an error's
/// message.
ArgumentSpec& find_buffer(std::vector<ArgumentSpec>& arguments, const std::string& name,
                          std::string_view origin);

}  // namespace memwarp
