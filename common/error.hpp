#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace memwarp {

/// A message may quote any bytes of the user's, and what() ends at the first NUL.
std::string without_nul(std::string message);

/// The user's command or one of their files is wrong. The message names the place and the cause.
class InputError : public std::runtime_error {
 public:
  template <class... Args>
  explicit InputError(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(without_nul(fmt::format(format, std::forward<Args>(args)...))) {}
};

/// A launch that CUDA itself would refuse, and that a program may go on from.
class ImpossibleLaunch : public InputError {
 public:
  using InputError::InputError;
};

/// The simulated kernel did something that would stop or hang a GPU.
class KernelFault : public std::runtime_error {
 public:
  /// Those that CUDA has an error code for.
  enum class Kind : unsigned char { kOther, kOutOfBounds, kMisaligned, kAssertion };

  template <class... Args>
  explicit KernelFault(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(without_nul(fmt::format(format, std::forward<Args>(args)...))) {}
  KernelFault(Kind its_kind, const std::string& message)
      : std::runtime_error(without_nul(message)), kind(its_kind) {}

  Kind kind = Kind::kOther;
};

}  // namespace memwarp
