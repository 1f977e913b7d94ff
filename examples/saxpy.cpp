#include <iostream>
#include <knap/knap.hpp>

using namespace knap;

int main() {
  Kernel saxpy{"saxpy", [](Var<float> a, View<const float> x, View<float> y) {
                 Index i = item_id();
                 y[i] = a * x[i] + y[i];
               }};

  Device dev = Device::open();  // a GPU if there is one, else the CPU's vector units
  Buffer<float> x = dev.upload({1.0f, 2.0f, 3.0f});
  Buffer<float> y = dev.upload({10.0f, 20.0f, 30.0f});
  dev.launch(saxpy, Items{x.size()}, 2.0f, x, y);
  for (float value : y.download()) std::cout << value << ' ';  // 12 24 36
}
