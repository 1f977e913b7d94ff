#pragma once

#include <optional>
#include <stdexcept>

namespace knap::test {

/// The value, which a test expects to be there.
template <class T>
T present(std::optional<T> value) {
  if (!value) throw std::logic_error("an expected value is absent");
  return *std::move(value);
}

}  // namespace knap::test
