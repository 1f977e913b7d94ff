#include "algorithm_work.hpp"
#include "cub_peers.hpp"
#include "manual/tutorial.hpp"

namespace knap::bench {
namespace {

template <class T>
Result against_cub(const Reduce<T>& work) {
  return race(timed(work), "cub::DeviceReduce", [&] {
    return nvcc::Cub<T>::reduce(native::pointer(work.in), native::pointer(work.out),
                                work.in.size());
  });
}

template <class T>
Result against_cub(const Scan<T>& work) {
  return race(timed(work), "cub::DeviceScan", [&] {
    return nvcc::Cub<T>::scan(native::pointer(work.in), native::pointer(work.out), work.in.size());
  });
}

template <class T>
Result against_cub(const Filter<T>& work) {
  return race(timed(work), "cub::DeviceSelect", [&] {
    return nvcc::Cub<T>::keep_below(middle<T>, native::pointer(work.in), native::pointer(work.out),
                                    native::pointer(work.count), work.in.size());
  });
}

Result against_cub(const Unique& work) {
  return race(timed(work), "cub::DeviceSelect", [&] {
    return nvcc::cub_unique(native::pointer(work.in), native::pointer(work.out),
                            native::pointer(work.count), work.in.size());
  });
}

template <bool IsOneBin>
Result against_cub(const Histogram<IsOneBin>& work) {
  return race(timed(work), "cub::DeviceHistogram", [&] {
    return nvcc::cub_histogram(native::pointer(work.in), native::pointer(work.out), work.in.size());
  });
}

template <class T>
Result against_cub(const Sort<T>& work) {
  return race(timed(work), "cub::DeviceRadixSort", [&] {
    work.prepare();
    return nvcc::Cub<T>::sort(native::pointer(work.in), native::pointer(work.keys), work.in.size());
  });
}

Result against_cub(const Sort<uint32_t, true>& work) {
  const auto values_out = work.dev.alloc<uint32_t>(work.in.size());
  return race(timed(work), "cub::DeviceRadixSort", [&] {
    work.prepare();
    return nvcc::cub_sort_pairs(native::pointer(work.in), native::pointer(work.keys),
                                native::pointer(work.values), native::pointer(values_out),
                                work.in.size());
  });
}

Result against_cub(const Pipeline& work) {
  return race(timed(work), "CUB, fused by hand", [&] {
    return nvcc::cub_pipeline(native::pointer(work.in), native::pointer(work.out), work.in.size());
  });
}

Result against_thrust(const Device& dev) {
  const Pipeline work(dev, large);
  const auto a = dev.alloc<float>(large);
  const auto b = dev.alloc<float>(large);
  return race(timed(work), "Thrust, a call for each step", [&] {
    return nvcc::thrust_pipeline(native::pointer(work.in), native::pointer(a), native::pointer(b),
                                 large);
  });
}

template <class Work>
Row row(std::string name, int64_t size) {
  return {std::move(name), [size](const Device& dev) { return against_cub(Work(dev, size)); }};
}

template <class Float, class Integer>
void add_four(std::vector<Row>& rows, const std::string& suffix, int64_t size) {
  rows.insert(
      rows.end(),
      {row<Reduce<Float>>("reduce" + suffix, size), row<Scan<Integer>>("scan" + suffix, size),
       row<Filter<Integer>>("filter" + suffix, size), row<Sort<Integer>>("sort" + suffix, size)});
}

Result tutorial_step(const Device& dev, const tutorial::Step& step) {
  const Reduce<uint32_t> checked(dev, large);
  const Buffer<uint32_t> total = dev.alloc<uint32_t>(1);
  const auto ours = [&] { step.run(dev, checked.in, total); };
  ours();
  require(total.read(0) == checked.out.read(0), step.name);
  return race(on_device(dev, ours), "cub::DeviceReduce", [&] {
    return nvcc::Cub<uint32_t>::reduce(native::pointer(checked.in), native::pointer(total), large);
  });
}

}  // namespace

std::vector<Row> cub_rows() {
  std::vector<Row> rows;
  for (const auto& [suffix, size] :
       {std::pair<std::string, int64_t>{"", large}, {"_small", 1 << 20}}) {
    add_four<float, uint32_t>(rows, suffix, size);
    rows.push_back(row<Sort<uint32_t, true>>("sort_pairs" + suffix, size));
    rows.push_back(row<Histogram<false>>("histogram" + suffix, size == large ? 4 * large : size));
  }
  rows.insert(rows.end(), {row<Histogram<true>>("histogram_one_bin", 4 * large),
                           row<Unique>("unique", large),
                           {"pipeline", against_thrust},
                           row<Pipeline>("pipeline_fused", large)});
  add_four<float, uint32_t>(rows, "_odd", 100'000'007);
  add_four<float, float>(rows, "_f32", large / 2);
  add_four<uint64_t, uint64_t>(rows, "_u64", large / 2);
  add_four<double, double>(rows, "_f64", large / 2);
  for (const tutorial::Step& step : tutorial::steps)
    rows.push_back({std::string("tutorial_") + step.name,
                    [&](const Device& dev) { return tutorial_step(dev, step); }});
  return rows;
}

}  // namespace knap::bench
