// Adam (Kingma and Ba, 2015), with all its state on the device, so that a step can be recorded.
#pragma once

#include <knap/knap.hpp>

namespace example {

using namespace knap;

class Adam {
 public:
  Adam(const Device& dev, int64_t count)
      : mean_(dev.zeros<float>(count)),
        square_(dev.zeros<float>(count)),
        steps_(dev.zeros<float>(1)) {}

  void step(Span<float> values, const Span<float>& gradient, float rate) {
    steps_ += 1;
    mean_ += 0.1F * (gradient - mean_);
    square_ += 0.01F * (gradient * gradient - square_);
    values -=
        rate * mean_ / (1 - pow(0.9F, steps_)) / (sqrt(square_ / (1 - pow(0.99F, steps_))) + 1e-8F);
  }

 private:
  Buffer<float> mean_, square_, steps_;
};

}  // namespace example
