#pragma once

#include "harness.hpp"
#include "problems.hpp"

namespace knap::bench {

/// Making it sets up the options, prices them once and checks the result; calling it queues the
/// work again.
struct BlackScholes {
  using In = View<const float>;
  /// It takes the five arrays, and gives its milliseconds.
  using Peer = std::function<double(const float*, const float*, const float*, float*, float*)>;

  explicit BlackScholes(const Device& device, Math mode = Math::precise);
  void operator()() const {
    dev.launch(kernel, Items{option_count}, spot, strike, years, call, put);
  }
  Timed checked_peer(const Peer& peer) const;

  Device dev;
  Kernel<void(In, In, In, View<float>, View<float>)> kernel;
  Buffer<float> spot, strike, years;
  Buffer<float> call = dev.alloc<float>(option_count);
  Buffer<float> put = dev.alloc<float>(option_count);

 private:
  void check() const;
};

}  // namespace knap::bench
