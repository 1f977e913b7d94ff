#include "loops/loops.hpp"

#include <cmath>

#include "drivers/cpu/thread_pool.hpp"

namespace knap::bench {

Result race_loop(const Device& dev, const std::function<void()>& ours,
                 const std::function<void()>& loop, const std::function<bool()>& agree) {
  cpu::ThreadPool& pool = cpu::ThreadPool::get();
  const int threads = pool.threads();
  pool.use_at_most(1);
  ours();
  loop();
  require(agree(), "a program and its plain loop differ");
  const Result result =
      race(on_device(dev, ours), "a plain loop, on one core each", on_host(loop), 11);
  pool.use_at_most(threads);
  return result;
}

std::vector<Row> loop_rows() {
  return joined({grid_loop_rows(), numeric_loop_rows(), search_loop_rows(), query_loop_rows(),
                 standard_library_rows()});
}

bool are_close(const float* a, const float* b, int64_t count, float tolerance) {
  return std::equal(a, a + count, b,
                    [=](float x, float y) { return std::abs(x - y) <= tolerance; });
}

}  // namespace knap::bench
