#include "cpu_peers.hpp"
#include "problems.hpp"

void knap::bench::openmp::black_scholes(const float* spot, const float* strike, const float* years,
                                        float* call, float* put) {
#pragma omp parallel for simd schedule(static)
  for (int i = 0; i < option_count; ++i)
    price_option(spot[i], strike[i], years[i], call[i], put[i]);
}
