#pragma once

#include <boost/preprocessor/repetition.hpp>
#include <cstddef>
#include <functional>
#include <type_traits>

/// Goes through a plain struct's fields with no list of them, from which a new one could be left out.
namespace memwarp {
namespace fields_detail {

struct AnyField {
  template <class T>
  operator T() const;  // NOLINT(google-explicit-constructor)
};

/// A struct has as many fields as it can take initialisers.
template <class Struct, class... Fields>
constexpr size_t count() {
  if constexpr (requires { Struct{Fields{}..., AnyField{}}; }) {
    return count<Struct, Fields..., AnyField>();
  } else {
    return sizeof...(Fields);
  }
}

template <size_t Count>
using Counted = std::integral_constant<size_t, Count>;

#define MEMWARP_UNPACK_FIELDS(z, count, unused)                  \
  void unpack(Counted<count> /*count*/, auto& whole, auto use) { \
    auto& [BOOST_PP_ENUM_PARAMS_Z(z, count, field)] = whole;     \
    use(BOOST_PP_ENUM_PARAMS_Z(z, count, field));                \
  }
BOOST_PP_REPEAT_FROM_TO(1, 32, MEMWARP_UNPACK_FIELDS, )
#undef MEMWARP_UNPACK_FIELDS

template <class T>
constexpr bool kIsCallback = false;
template <class Signature>
constexpr bool kIsCallback<std::function<Signature>> = true;

}  // namespace fields_detail

/// Visits the fields in order, and in place of one that is a struct, its own. Callbacks are left out.
template <class T>
void for_each_field(T& value, const auto& visit) {
  using Plain = std::remove_const_t<T>;
  if constexpr (std::is_aggregate_v<Plain>) {
    fields_detail::unpack(fields_detail::Counted<fields_detail::count<Plain>()>(), value,
                          [&](auto&... fields) { (for_each_field(fields, visit), ...); });
  } else if constexpr (!fields_detail::kIsCallback<Plain>) {
    visit(value);
  }
}

}  // namespace memwarp
