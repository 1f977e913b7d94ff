// knap's side of the rows that time the programs in `examples`. Making one sets up its data, runs
// it once and checks the result; calling it queues the work again.
#pragma once

#include "harness.hpp"

namespace knap::bench {

struct Program {
  void operator()() const { queue_work(); }

  Device dev;
  std::function<void()> queue_work = {};
  /// As floats in a row, whatever the program takes them for.
  Span<float> in = {}, other_in = {}, out = {};
};

Program transpose_program(const Device& dev);
Program softmax_program(const Device& dev);
Program stencil_program(const Device& dev, int side);
Program nbody_program(const Device& dev, int count);
Program sgemm_program(const Device& dev);

/// Runs a peer that writes to `work.out`, and throws unless that is then as knap left it, to within
/// this part of its largest element.
void check_peer(const Program& work, const Timed& peer, float tolerance);

}  // namespace knap::bench
