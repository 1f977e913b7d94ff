#include "algorithm_work.hpp"
#include "cpu_algorithm_peers.hpp"

namespace knap::bench {
namespace {

constexpr int64_t cpu_elements = 1 << 26;

Result against_the_faster(const Timed& ours, const std::function<void(bool)>& theirs) {
  const Timed parallel = on_host([&] { theirs(true); });
  const Timed plain = on_host([&] { theirs(false); });
  return median_of(parallel, 5) < median_of(plain, 5)
             ? race_on_cpu(ours, "std::execution::par", parallel)
             : race_on_cpu(ours, "a plain loop", plain);
}

Result reduce_on_cpu(const Device& dev) {
  const Reduce<float> work(dev, cpu_elements);
  return race_on_cpu(timed(work), "OpenMP", on_host([&] {
                       *native::pointer(work.out) =
                           host::sum(native::pointer(work.in), cpu_elements);
                     }));
}

Result scan_on_cpu(const Device& dev) {
  const Scan<uint32_t> work(dev, cpu_elements);
  return against_the_faster(timed(work), [&](bool in_parallel) {
    host::scan(in_parallel, native::pointer(work.in), native::pointer(work.out), cpu_elements);
  });
}

Result filter_on_cpu(const Device& dev) {
  const Filter<uint32_t> work(dev, cpu_elements);
  return against_the_faster(timed(work), [&](bool in_parallel) {
    host::keep_below(in_parallel, middle<uint32_t>, native::pointer(work.in),
                     native::pointer(work.out), cpu_elements);
  });
}

Result unique_on_cpu(const Device& dev) {
  const Unique work(dev, cpu_elements);
  return against_the_faster(timed(work), [&](bool in_parallel) {
    host::unique(in_parallel, native::pointer(work.in), native::pointer(work.out), cpu_elements);
  });
}

template <class T>
Result sort_on_cpu(const Device& dev) {
  const Sort<T> work(dev, 1 << 24);
  const Timed theirs = on_host([&] { host::vqsort(native::pointer(work.keys), work.keys.size()); });
  return race_on_cpu(timed(work), "Highway's vqsort", [&] {
    work.prepare();
    return theirs();
  });
}

}  // namespace

std::vector<Row> cpu_algorithm_rows() {
  return {{"reduce", reduce_on_cpu},          {"scan", scan_on_cpu},
          {"filter", filter_on_cpu},          {"unique", unique_on_cpu},
          {"sort", sort_on_cpu<uint32_t>},    {"sort_f32", sort_on_cpu<float>},
          {"sort_u64", sort_on_cpu<uint64_t>}};
}

}  // namespace knap::bench
