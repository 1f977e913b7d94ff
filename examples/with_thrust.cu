// Thrust and knap take turns with one device_vector, on CUDA's default stream.
#include <thrust/device_vector.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>

#include <cstdio>
#include <knap/knap.hpp>

int main() try {
  constexpr int count = 1 << 24;
  const knap::Device dev = knap::Device::open("cuda");
  const knap::Stream stream = knap::native::wrap_cuda_stream(dev, nullptr);
  thrust::device_vector<int> numbers(count);
  const knap::Span<int> span = knap::native::wrap(dev, numbers.data().get(), count);

  thrust::sequence(thrust::cuda::par_nosync, numbers.begin(), numbers.end(), count, -1);
  knap::sort(span, stream);
  const bool is_right = thrust::is_sorted(numbers.begin(), numbers.end()) && numbers[0] == 1;

  std::printf("Thrust finds its vector %s\n", is_right ? "sorted" : "wrong");
  return is_right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
