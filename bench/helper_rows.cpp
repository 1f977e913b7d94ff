// The language's helpers, each against what a user would write without it.
#include <knap/all.hpp>

#include "harness.hpp"

namespace knap::bench {
namespace {

int64_t items_for(const Device& dev) { return dev.name().starts_with("cpu") ? 1 << 22 : 1 << 26; }

/// Races two kernels that take the same arguments and fill the last one with the same floats.
Result race_kernels(const Device& dev, auto ours, const std::string& peer_name, auto peer,
                    Items shape, const auto&... inputs) {
  const Buffer<float> out = dev.alloc<float>(shape.count[0] * shape.count[1]);
  const auto run = [&](auto body) {
    return on_device(
        dev, [&, kernel = Kernel{"helper", body}] { dev.launch(kernel, shape, inputs..., out); });
  };
  const Timed first = run(ours);
  const Timed second = run(peer);
  first();
  const std::vector<float> got = out.download();
  second();
  require(nearly_equal(got, out.download(), 1e-3F), "a helper and its peer differ");
  return race(first, peer_name, second);
}

/// Every lane reads another entry.
template <int Size>
Result table(const Device& dev) {
  const std::vector<float> entries = random_floats(Size, 2);
  const auto with = [](auto entry) {
    return [entry](View<const float> uploaded, View<const float> in, View<float> out) {
      out[item_id()] = entry(uploaded, min(cast<int>(in[item_id()] * Size), Size - 1));
    };
  };
  const int64_t count = items_for(dev);
  return race_kernels(dev,
                      with([table = ConstantTable(entries)](auto, auto i) { return table[i]; }),
                      "the table in a buffer", with([](auto view, auto i) { return view[i]; }),
                      Items{count}, dev.upload(entries), dev.upload(random_floats(count, 1)));
}

Result resample(const Device& dev) {
  const auto with = [](auto sample) {
    return [sample](View<const float, 2> in, View<float> out) {
      const Index row = item_id(0), col = item_id(1);
      out[row * item_count(1) + col] = sample(in, 0.8F * row + 0.1F * col, 0.8F * col - 0.1F * row);
    };
  };
  const auto by_hand = [](auto in, auto y, auto x) {
    const auto at = [&](int down, int right) {
      return in(clamp(cast<int>(floor(y)) + down, 0, cast<int>(in.extent(0)) - 1),
                clamp(cast<int>(floor(x)) + right, 0, cast<int>(in.extent(1)) - 1));
    };
    const auto u = x - floor(x), v = y - floor(y);
    return (at(0, 0) * (1 - u) + at(0, 1) * u) * (1 - v) + (at(1, 0) * (1 - u) + at(1, 1) * u) * v;
  };
  const auto side = static_cast<int64_t>(std::sqrt(items_for(dev)));
  return race_kernels(dev, with([](auto in, auto y, auto x) {
                        return sample_linear(with_border(in, Border::clamp), y, x);
                      }),
                      "by hand", with(by_hand), Items{side, side},
                      dev.upload(random_floats(side * side, 1)).reshape(side, side));
}

Result solve_three(const Device& dev) {
  const auto with = [](auto solver) {
    return [solver](View<const Mat3f> in, View<float> out) {
      const Var<Mat3f> m = in[item_id()] + 3 * Mat3f::identity();
      out[item_id()] = dot(solver(m, Vec3f{1, 2, 3}), Vec3f{1, 1, 1});
    };
  };
  const auto by_cramer = [](auto m, auto b) {
    const auto first = cross(m[1], m[2]);
    return (first * b.x + cross(m[2], m[0]) * b.y + cross(m[0], m[1]) * b.z) / dot(m[0], first);
  };
  const int64_t count = items_for(dev) / 4;
  return race_kernels(dev, with([](auto m, auto b) { return solve(m, b); }),
                      "Cramer's rule, with no pivots or scaling", with(by_cramer), Items{count},
                      dev.upload(random_floats(9 * count, 1)).as<Mat3f>());
}

}  // namespace

std::vector<Row> helper_rows() {
  return {{"table_8", table<8>},
          {"table_256", table<256>},
          {"table_8192", table<8192>},
          {"resample", resample},
          {"solve_3", solve_three}};
}

}  // namespace knap::bench
