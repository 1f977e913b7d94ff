#include "gpu_work.hpp"

namespace knap::bench {
namespace {

template <class Work>
Result against_cuda(const Device& dev) {
  const Work ours(dev);
  const Work through_cuda(Device::open("cuda"));
  return race(timed(ours), "knap through CUDA", timed(through_cuda));
}

}  // namespace

std::vector<Row> portable_rows() {
  return {{"saxpy", against_cuda<Saxpy>},
          {"block_sum", against_cuda<BlockSum>},
          {"launch", against_cuda<Launches>}};
}

}  // namespace knap::bench
