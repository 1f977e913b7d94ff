// Variables, aggregates and their layout.
#include <algorithm>

#include "support/conformance.hpp"

struct Ray {
  bool alive;
  knap::Vec3f origin;
  knap::Vec3f direction;
  int depth;
  bool operator==(const Ray&) const = default;
};
KNAP_STRUCT(Ray, alive, origin, direction, depth);

namespace scene {
struct Hit {
  Ray ray;
  double distance;
  int16_t faces[3];
  bool operator==(const Hit&) const = default;
};
}  // namespace scene
KNAP_STRUCT(scene::Hit, ray, distance, faces);

namespace knap::test {
namespace {

TEST_P(Conformance, ValuesAreReadWhenTheyAreUsed) {
  const auto got = run_one<int>(8, [](View<int> out) {
    Var<int> a = 2;
    Var<int> b = 5;
    const auto t = a + b;
    a = b;
    b = t;
    out[0] = a;
    out[1] = b;
    const auto copy = out[0];
    auto& reference = out[0];
    out[2] = reference++;
    out[3] = copy;
    std::swap(out[0], out[1]);
    Var<int> k = 4;
    out[k++] = k;
    out[k++] += k;
    out[6] = Var<int>() + --k;
    std::swap(a, out[7]);
  });
  EXPECT_EQ(got, (std::vector{7, 6, 5, 5, 4, 5, 5, 5}));
}

TEST_P(Conformance, SwapInsideABranch) {
  const Kernel kernel{"order", [](View<int, 2> pairs) {
                        auto low = pairs(item_id(), 0);
                        auto high = pairs(item_id(), 1);
                        if_(low > high, [&] { std::swap(low, high); });
                        pairs(item_id(), 0) = low;
                        pairs(item_id(), 1) = high;
                      }};
  const auto pairs = dev.upload({2, 1, 3, 4, 9, 0});
  launch(kernel, Items{3}, pairs.reshape(3, 2));
  EXPECT_EQ(pairs.download(), (std::vector{1, 2, 3, 4, 0, 9}));
}

TEST_P(Conformance, AVectorThatGrowsInsideABranchKeepsItsValues) {
  const Kernel kernel{"grow", [](View<int> out) {
                        std::vector<Var<int>> held{7};
                        std::vector<Var<Vec2i>> pairs{Vec2i{1, 2}};
                        if_(item_id() == 1, [&] {
                          for (int i = 0; i < 9; ++i) held.emplace_back(i);
                          pairs.resize(5);
                          held[0] += held[3];
                        });
                        out[item_id()] = held[0] * 10 + pairs[0].y;
                      }};
  const auto out = dev.alloc<int>(2);
  launch(kernel, Items{2}, out);
  EXPECT_EQ(out.download(), (std::vector{72, 92}));
}

TEST_P(Conformance, LoadsAreRepeatedWhenMemoryMayHaveChanged) {
  const Kernel kernel{"reload", [](View<int> x, View<int> same, View<int> out) {
                        out[0] = x[0];
                        same[0] = 2;
                        out[1] = x[0];
                        atomic_add(same[0], 1);
                        out[2] = x[0];
                        for (auto i : range(2)) {
                          out[3 + i] = x[0];
                          same[0] *= 2;
                        }
                      }};
  const auto x = dev.upload({1});
  const auto out = dev.alloc<int>(5);
  launch(kernel, Items{1}, x, x, out);
  EXPECT_EQ(out.download(), (std::vector{1, 2, 3, 3, 6}));
}

TEST_P(Conformance, ScalarArgumentsKeepTheirLayout) {
  const Kernel kernel{"mixed", [](Var<uint8_t> a, Var<int32_t> b, Var<bool> c, Var<double> d,
                                  Var<int16_t> e, View<double> out) {
                        const std::array<Var<double>, 5> all{a, b, c, d, e};
                        for (int i = 0; i < 5; ++i) out[i] = all[i];
                      }};
  const auto out = dev.alloc<double>(5);
  launch(kernel, Items{1}, 200, -5, true, 0.1, -300, out);
  EXPECT_EQ(out.download(), (std::vector<double>{200, -5, 1, 0.1, -300}));
}

TEST_P(Conformance, StructsSurviveARoundTrip) {
  const auto hits = tabulate<scene::Hit>(37, [](int i) {
    const auto f = static_cast<float>(i);
    return scene::Hit{{i % 3 == 0, {f, 1, 2}, {3, 4, -f}, -i}, i * 0.1, {int16_t(i), -2, 3}};
  });
  const Kernel kernel{"round_trip", [](View<const scene::Hit> in, Var<Ray> given,
                                       View<scene::Hit> out, View<Ray> rays) {
                        const Index i = item_id();
                        const Var<scene::Hit> hit = in[i];
                        out[i] = hit;
                        rays[i] = select(hit.ray.alive, given,
                                         Var<Ray>{true, hit.ray.direction, Vec3f{}, hit.faces[0]});
                      }};
  const auto out = dev.alloc<scene::Hit>(37);
  const auto rays = dev.alloc<Ray>(37);
  launch(kernel, Items{37}, dev.upload(hits), hits[5].ray, out, rays);
  EXPECT_EQ(out.download(), hits);
  EXPECT_EQ(out.reversed().download()[0], hits[36]);
  EXPECT_EQ(rays.download(), tabulate<Ray>(37, [&](int i) {
              return i % 3 == 0 ? hits[5].ray : Ray{true, hits[i].ray.direction, {}, i};
            }));
}

TEST_P(Conformance, AMemberIsStoredAlone) {
  const Kernel kernel{"member", [](View<Ray> rays) {
                        // Two items share each struct.
                        auto& ray = rays[item_id() / 2];
                        if_(item_id() % 2 == 0, [&] { ray.origin[item_id() / 2] += 1; }).else_([&] {
                          ray.alive = !ray.alive;
                        });
                      }};
  const auto rays = dev.zeros<Ray>(3);
  launch(kernel, Items{6}, rays);
  EXPECT_EQ(rays.download(),
            (std::vector<Ray>{
                {true, {1, 0, 0}, {}, 0}, {true, {0, 1, 0}, {}, 0}, {true, {0, 0, 1}, {}, 0}}));
}

TEST_P(Conformance, Vectors) {
  const auto shade = [](auto a, auto b) {
    return normalize(cross(a, b)) * dot(a, b) - 2.0F * -a / length(b);
  };
  const Kernel kernel{"vectors", [=](View<Vec3f> v) {
                        const Var<Vec3f> a = v[0];
                        v[2] = shade(a, v[1]);
                        v[3] = cast<float>(cast<int>(a * 1.5) << 1) + Vec3f{1, 1, 1};
                        v[4] = max(abs(Var<Vec3f>{-1, a.y, 0}), 0.5F);
                        v[4] *= a;
                      }};
  const std::vector<Vec3f> host{{3, 4, 0}, {0, 2, 0}, {}, {}, {}};
  const auto v = dev.upload(host);
  launch(kernel, Items{1}, v);
  EXPECT_EQ(shade(host[0], host[1]), (Vec3f{3, 4, 8}));
  EXPECT_EQ(v.slice(2, 5).download(), (std::vector<Vec3f>{{3, 4, 8}, {9, 13, 1}, {3, 16, 0}}));
}

TEST_P(Conformance, ArraysPairsAndTuples) {
  using Pair = std::pair<int8_t, double>;
  using Tuple = std::tuple<int, bool, std::array<float, 2>>;
  const Kernel kernel{"aggregates", [](View<Pair> pairs, View<Tuple> tuples) {
                        const Index i = item_id();
                        Var<std::array<Pair, 3>> table{Pair{1, 0.5}, Pair{2, 1.5}, pairs[i]};
                        table[i].second *= 2;
                        auto [first, second] = table[i];
                        pairs[i] = {first + 1, second + table[2].second};
                        auto& [count, flag, two] = tuples[i];
                        count += 1;
                        get<1>(tuples[i]) = !flag;
                        for (auto& each : two) each += count;
                      }};
  const auto pairs = dev.upload(std::vector<Pair>(3, {7, 10}));
  const auto tuples = dev.upload(std::vector<Tuple>(3, {4, false, {0.5, 1}}));
  launch(kernel, Items{3}, pairs, tuples);
  EXPECT_EQ(pairs.download(), (std::vector<Pair>{{2, 11}, {3, 13}, {8, 40}}));
  EXPECT_EQ(tuples.download(), std::vector<Tuple>(3, {5, true, {5.5, 6}}));
}

TEST_P(Conformance, Bools) {
  const Kernel kernel{
      "flip", [](View<bool> flags) { flags[item_id()] = (!flags[item_id()]) != (item_id() > 30); }};
  const auto flags = dev.upload(tabulate<bool>(40, [](int i) { return i % 3 == 0; }));
  launch(kernel, Items{40}, flags);
  EXPECT_EQ(flags.download(), tabulate<bool>(40, [](int i) { return (i % 3 != 0) != (i > 30); }));
}

TEST_P(Conformance, AnyTextServesAsAName) {
  const std::vector<std::string> names{
      "float",     "kernel",  "half",    "gl_x",      "a b", "",   "1st",
      "*/ \"%s\\", "__x",     "größe",   "threadIdx", "NAN", "t1", "i",
      "sub",       "int32_t", "add_i32", "linux",     "x",   "x",  "sqrtf"};
  const Kernel kernel{"main */\n#error",
                      [=](View<int> in, View<int> out) {
                        Shared<int> shared(1, "restrict");
                        shared[0] = in[0];
                        for (const std::string& name : names) {
                          Var<int> named{shared[0], name};
                          for (auto i : range(2)) named += i + cast<int>(sqrt(cast<float>(named)));
                          out[0] += named;
                        }
                      },
                      {.parameter_names = {"void", "void"}}};
  const auto out = dev.zeros<int>(1);
  launch(kernel, Groups{1, 1}, dev.upload({4}), out);
  EXPECT_EQ(out.read(0), 9 * std::ssize(names));
}

TEST_P(Conformance, OurFunctionsWinOverTheStandardLibrarys) {
  const auto got = run_one<float>(1, [](View<float> out) {
    using std::abs, std::clamp, std::max, std::min, std::sqrt;
    const Var<float> a = out[0] - 4;
    const Var<float> b = 9;
    out[0] = std::plus<>{}(min(a, b), max(a, b)) + clamp(b, a, a) + sqrt(abs(a));
  });
  EXPECT_EQ(got[0], 3);
}

}  // namespace
}  // namespace knap::test
