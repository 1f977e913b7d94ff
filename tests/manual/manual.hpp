// Each test gives a listing what it takes for granted, and checks what it leaves.
#pragma once

#include "support/conformance.hpp"

namespace knap::test {

class Manual : public testing::Test {
 public:
  /// What one item of `body` leaves in an array that starts as these values.
  template <class T, class Body>
  std::vector<T> after(const std::vector<T>& values, Body body) const {
    const Buffer<T> array = dev.upload(values);
    dev.launch(Kernel{"listing", [&](View<T> view) { body(view); }}, Groups{1, 1}, array);
    return array.download();
  }

  Device dev = Device::open("check");
};

}  // namespace knap::test
