#include "algorithm_work.hpp"
#include "black_scholes.hpp"
#include "gpu_work.hpp"
#include "program_work.hpp"

namespace knap::bench {
namespace {

template <class Work, int64_t... Size>
Result against_cuda(const Device& dev) {
  const Work ours(dev, Size...);
  const Work through_cuda(Device::open("cuda"), Size...);
  return race(timed(ours), "knap through CUDA", timed(through_cuda));
}

template <auto make, int... Size>
Result program_against_cuda(const Device& dev) {
  const Program ours = make(dev, Size...);
  const Program through_cuda = make(Device::open("cuda"), Size...);
  return race(timed(ours), "knap through CUDA", timed(through_cuda));
}

}  // namespace

std::vector<Row> portable_rows() {
  return {{"saxpy", against_cuda<Saxpy>},
          {"block_sum", against_cuda<BlockSum, large>},
          {"black_scholes", against_cuda<BlackScholes>},
          {"launch", against_cuda<Launches>},
          {"reduce", against_cuda<Reduce<float>, large>},
          {"scan", against_cuda<Scan<uint32_t>, large>},
          {"filter", against_cuda<Filter<uint32_t>, large>},
          {"histogram", against_cuda<Histogram<false>, 4 * large>},
          {"sort", against_cuda<Sort<uint32_t>, large>},
          {"sort_pairs", against_cuda<Sort<uint32_t, true>, large>},
          {"pipeline", against_cuda<Pipeline, large>},
          {"transpose", program_against_cuda<transpose_program>},
          {"softmax", program_against_cuda<softmax_program>},
          {"stencil", program_against_cuda<stencil_program, gpu_stencil_side>},
          {"nbody", program_against_cuda<nbody_program, gpu_bodies>},
          {"sgemm", program_against_cuda<sgemm_program>}};
}

}  // namespace knap::bench
