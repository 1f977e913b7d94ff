// Users' kernels on a tape.
#include <knap/all.hpp>

#include "gradients/tapes.hpp"

struct Particle {
  knap::Vec2f place;
  int kind;
  knap::float16 charge;
};
KNAP_STRUCT(Particle, place, kind, charge);

namespace knap::test {
namespace {

using Floats = std::vector<float>;
using In = View<const double>;
using Out = View<double>;

/// One item runs `body`, which takes the input, its size, and the loss.
template <class Body>
Floats gradient_of_item(const Device& dev, const Floats& at, Body body) {
  const Buffer<float> x = dev.upload(at), loss = dev.zeros<float>(1);
  const Kernel kernel{
      "item", [body](View<const float> in, Var<int> n, View<float> out) { body(in, n, out[0]); }};
  const Tape tape(dev, {x},
                  [&] { dev.launch(kernel, Items{1}, x, static_cast<int>(at.size()), loss); });
  return tape.gradient(loss, x).download();
}

TEST_P(Conformance, ATapeReversesLoopsThatUpdateMemory) {
  const auto product = [](auto x, auto n, auto& p) {
    p = 1;
    for (const auto& i : range(n)) p *= x[i];
  };
  EXPECT_EQ(gradient_of_item(dev, {2, 2, 2}, product), (Floats{4, 4, 4}));
  EXPECT_EQ(gradient_of_item(dev, {2, 0, 3}, product), (Floats{0, 6, 0}));
  EXPECT_EQ(gradient_of_item(dev, {1, 2},
                             [](auto x, auto n, auto& s) {
                               s = 1;
                               for (const auto& i : range(n)) s += x[i];
                               s = 1 / s;
                             }),
            (Floats{-0.0625F, -0.0625F}));
  EXPECT_EQ(gradient_of_item(dev, {1, 9, 3, 2},
                             [](auto x, auto n, auto& largest) {
                               for (const auto& i : range(n)) {
                                 if_(i == 1, [] { continue_(); });
                                 largest = max(largest, x[i] * x[i]);
                               }
                             }),
            (Floats{0, 0, 6, 0}));
  EXPECT_EQ(gradient_of_item(dev, {3},
                             [](auto x, auto, auto& p) {
                               p = 1;
                               while_([&] { return p < 100; }, [&] { p *= x[0]; });
                             }),
            Floats{405});
  const auto kinked = [](auto x, auto, auto& out) {
    out = max(length(Var<Vec2f>(x[0], x[1])), 0.5F);
  };
  EXPECT_EQ(gradient_of_item(dev, {0, 0}, kinked), (Floats{0, 0}));
  EXPECT_NEAR(gradient_of_item(dev, {3, 4}, kinked)[1], 0.8F, 1e-6);
}

TEST_P(Conformance, ATapeFollowsScratchAndUpdatesInPlace) {
  const Buffer<float> x = dev.upload(Floats{1}), y = dev.zeros<float>(4),
                      loss = dev.zeros<float>(1);
  const Kernel chain{"chain", [](View<const float> in, View<float> ys, Var<int> n) {
                       ys[0] = 0;
                       for (const auto& i : range(n)) ys[i + 1] = ys[i] * ys[i] + in[0];
                     }};
  EXPECT_EQ(Tape(dev, {x}, [&] { dev.launch(chain, Items{1}, x, y, 3); })
                .gradient(y.slice(3, 4), x)
                .download(),
            Floats{13});

  const Buffer<float> z = dev.upload(Floats{1, 2, 3});
  const Kernel square{"square", [](View<float> v) { v[item_id()] = v[item_id()] * v[item_id()]; }};
  const Tape in_place(dev, {z}, [&] {
    dev.launch(square, Items{3}, z);
    sum(z, loss);
  });
  EXPECT_EQ(in_place.gradient(loss, z).download(), (Floats{2, 4, 6}));
  EXPECT_EQ(z.download(), (Floats{1, 4, 9}));

  x.upload(Floats{2});
  const Kernel scratch{"scratch", [](View<const float> in, View<float> t, View<float> out) {
                         t[0] = in[0] * in[0];
                         out[0] = 3 * t[0];
                       }};
  const Tape tape(dev, {x}, [&] { dev.launch(scratch, Items{1}, x, y, loss); });
  fill(x, 100);
  for (int pass = 0; pass < 2; ++pass) EXPECT_EQ(tape.gradient(loss, x).download(), Floats{12});
}

/// `body` takes the input and the output, which have `count` and `outputs` elements.
template <class Body>
void expect_kernel_agrees(const Device& dev, int64_t count, int64_t outputs,
                          const detail::Shape& shape, Body body,
                          std::source_location here = std::source_location::current()) {
  const Kernel kernel{"body", [body](In x, Out y) { body(x, y); }};
  expect_tape_agrees(
      dev, count,
      [&](const Doubles& x) {
        Doubles y = dev.zeros<double>(outputs);
        dev.launch(kernel, shape, x, y);
        return y;
      },
      here);
}

TEST_P(Conformance, ItemsMayShareWhatTheyRead) {
  constexpr int n = 333;
  expect_kernel_agrees(dev, n, n, Items{n}, [](In x, Out y) {
    const Index i = item_id();
    y[i] = x[max(i - 1, 0)] * x[(i + 1) % x.size()] - 2 * x[i] * x[7];
  });
  expect_kernel_agrees(dev, n, n, Items{n}, [](In x, Out y) {
    for (const auto& j : range(x.size())) {
      if_(j != item_id(), [&] { y[item_id()] += x[j] / (1 + x[item_id()] * x[item_id()]); });
    }
  });
  expect_kernel_agrees(dev, n, 9 * 37, Items{9, 37}, [](In x, Out y) {
    y[item_id(0) * 37 + item_id(1)] = x[item_id(0)] * x[item_id(1) + 50];
  });
  expect_kernel_agrees(dev, n, 40 * 3, Items{40, 3}, [](In x, Out y) {
    y[item_id(0) * 3 + item_id(1)] = x[item_id(0)] * x[item_id(1) + 50];
  });
}

TEST_P(Conformance, StencilsAreRightAtTheirEdges) {
  const Kernel clamped{
      "clamped", [](View<const double, 2> u, View<double, 2> out) {
        const Index r = item_id(0), c = item_id(1);
        const Index up = max(r - 1, 0), down = min(r + 1, u.extent(0) - 1),
                    left = (c + u.extent(1) - 1) % u.extent(1), right = (c + 1) % u.extent(1);
        out(r, c) = u(up, c) * u(down, right) + u(r, left) * u(r, right) - 4 * u(r, c);
      }};
  const Kernel inner{"inner", [](View<const double, 2> u, View<double, 2> out) {
                       const Index r = item_id(0), c = item_id(1);
                       if_(r > 0 && c > 1 && c + 1 < u.extent(1),
                           [&] { out(r, c) += u(r - 1, c) - 3 * u(r, c - 2) + u(r, c + 1) / 2; });
                     }};
  for (const auto& [rows, cols] : {std::pair(1, 1), {2, 3}, {19, 70}}) {
    expect_tape_agrees(dev, rows * cols, [&, rows = rows, cols = cols](const Doubles& x) {
      const auto u = x.reshape(rows, cols), v = dev.zeros<double>(rows * cols).reshape(rows, cols);
      dev.launch(clamped, Items{rows, cols}, u, v);
      dev.launch(inner, Items{rows, cols}, v, u);
      return x.slice(0, x.size());
    });
  }
}

TEST_P(Conformance, StencilsMayBeFlatOrLoops) {
  constexpr int rows = 21, cols = 40, n = rows * cols;
  expect_kernel_agrees(dev, n, n, Items{rows, cols}, [](In x, Out y) {
    const Index r = item_id(0), c = item_id(1);
    Var<double> total;
    for (const auto& down : range(-1, 2)) {
      for (const auto& across : range(-2, 2))
        total += x[clamp(r + down, 0, rows - 1) * cols + (c + across + cols) % cols] *
                 (down + 0.3 * cast<double>(across));
    }
    y[r * cols + c] = total;
  });
  expect_kernel_agrees(dev, n, n, Items{n - cols}, [](In x, Out y) {
    const Index i = item_id();
    y[i] = x[i] * x[i + cols] + x[select(i == 0, n - 1, i - 1)];
  });
  const Kernel wave{"wave", [](View<const Vec<double, 2>> u, In speed, Out v) {
                      const Index i = item_id();
                      v[i] += speed[0] * (u[max(i - 1, 0)].y * v[i] - u[(i + 1) & 127].x);
                    }};
  expect_tape_agrees(dev, 385, [&](const Doubles& x) {
    for (int step = 0; step < 2; ++step)
      dev.launch(wave, Items{128}, x.slice(0, 256).as<Vec<double, 2>>(), x.slice(384, 385),
                 x.slice(256, 384));
    return x.slice(0, 385);
  });
}

TEST_P(Conformance, SamplesHaveGradientsInTheirPositionAndTheirArray) {
  expect_kernel_agrees(dev, 30, 10, Items{10}, [](In x, Out y) {
    const Var<double> at = 40 * x[item_id()];
    y[item_id()] = sample_linear(with_border(x, Border::clamp), at) +
                   sample_cubic(with_border(x, Border::mirror), at) +
                   sample_linear(with_border(x, 0.5), at);
  });
  // On an element, the slope is that towards the next.
  const auto on_element = [](auto x, auto, auto& out) {
    out = sample_linear(with_border(x, Border::clamp), x[0]);
  };
  EXPECT_EQ(gradient_of_item(dev, {1, 5, 7}, on_element), (Floats{2, 1, 0}));
}

TEST_P(Conformance, AnUnusedInfinityOnATapeSpreadsNoNan) {
  const Buffer<float> x = dev.upload(Floats{0, 4}), loss = dev.zeros<float>(1);
  const Tape tape(dev, {x}, [&] { sum(select(x > 1, x * x * x * sqrt(x) / x, x), loss); });
  EXPECT_EQ(tape.gradient(loss, x).download(), (Floats{1, 20}));
}

TEST_P(Conformance, ATapePassesThroughAtomics) {
  if (!dev.target().has_64_bit_atomics) GTEST_SKIP() << "the device has no 64-bit atomics";
  expect_kernel_agrees(dev, 100, 7, Items{100}, [](In x, Out y) {
    atomic_add(y[item_id() % 7], x[item_id()] * x[item_id()]);
    atomic_sub(y[0], x[0]);
  });
  const Kernel append{"append", [](In x, View<int> count, Out kept) {
                        if_(x[item_id()] > 0,
                            [&] { kept[atomic_add(count[0], 1)] = x[item_id()] * x[item_id()]; });
                      }};
  expect_tape_agrees(dev, 200, [&](const Doubles& x) {
    Doubles kept = dev.zeros<double>(200), total = dev.zeros<double>(1);
    dev.launch(append, Items{200}, x, dev.zeros<int>(1), kept);
    sum(kept * kept, total);
    return total;
  });
}

TEST_P(Conformance, ATapePassesThroughSharedMemoryAndSubgroups) {
  expect_kernel_agrees(dev, 128, 2, Groups{2, 64}, [](In x, Out y) {
    const Shared<double> part(64);
    part[local_id()] = 1 + x[item_id()] / 4;
    barrier();
    for (Var<int> half = 32; const auto& round : range(6)) {
      if_(local_id() < half >> round,
          [&] { part[local_id()] *= part[local_id() + (half >> round)]; });
      barrier();
    }
    if_(local_id() == 0, [&] { y[group_id()] = part[0]; });
  });
  expect_kernel_agrees(dev, 128, 128, Groups{2, 64}, [](In x, Out y) {
    const Shared<double> tile(64);
    Var<double> total;
    for (const auto& first : range(0, x.size(), 64)) {
      tile[local_id()] = x[first + local_id()];
      barrier();
      for (const auto& j : range(64)) total += tile[j] * tile[j] * x[item_id()];
      barrier();
    }
    y[item_id()] = total;
  });
  expect_kernel_agrees(dev, 128, 128, Groups{2, 64}, [](In x, Out y) {
    const Var<double> own = x[item_id()];
    y[item_id()] = subgroup::shuffle(own, 0) * subgroup::shuffle_xor(own, subgroup::size() / 2) +
                   subgroup::inclusive_scan(own * own) + workgroup::reduce(own, [](auto a, auto b) {
                                                           return max(a, b);
                                                         }) * workgroup::exclusive_scan(own, 0.0);
  });
  expect_kernel_agrees(dev, 100, 100, Groups{2, 64}, [](In x, Out y) {
    const auto squares =
        workgroup::force(transform(block(x, 64, group_id(), 0.0), [](auto v) { return v * v; }));
    workgroup::copy(workgroup::sort(transform(squares, reverse(squares), std::minus<>{})),
                    block(y, 64, group_id()));
  });
}

TEST_P(Conformance, LongLoopsOverMemoryAreLogged) {
  const Kernel relax{
      "relax", [](View<double, 2> rows, Var<int> sweeps) {
        const auto row = rows.row(item_id());
        for ([[maybe_unused]] const auto& sweep : range(sweeps + cast<int>(item_id()))) {
          for (const auto& i : range(1, row.size()))
            row[i] = (row[i] + row[i - 1] * row[i - 1]) / 2;
        }
      }};
  expect_tape_agrees(dev, 5 * 9, [&](const Doubles& x) {
    for (const int sweeps : {0, 3}) dev.launch(relax, Items{5}, x.reshape(5, 9), sweeps);
    return x.slice(0, x.size());
  });
}

TEST_P(Conformance, ViewsOnATapeMayOverlap) {
  const Kernel multiply{"multiply",
                        [](In a, In b, Out out) { out[item_id()] = a[item_id()] * b[item_id()]; }};
  expect_tape_agrees(dev, 41, [&](const Doubles& x) {
    dev.launch(multiply, Items{41}, x, x, x);
    dev.launch(multiply, Items{20}, x.slice(0, 40, 2), x.slice(2, 41, 2), x.slice(1, 41, 2));
    Doubles y = dev.zeros<double>(41);
    dev.launch(multiply, Items{41}, x, x.reversed(), y);
    y.slice(0, 3).upload(std::vector{1.0, 2.0, 3.0});
    dev.main_stream().copy(y.slice(0, 10), x.slice(30, 40));
    dev.launch(multiply, Items{30}, y.slice(5, 35), x.slice(11, 41), y.slice(5, 35));
    return y;
  });
}

TEST_P(Conformance, StructsOnATapeHaveAGradientForEachFloat) {
  const Buffer<Particle> particles =
      dev.upload(std::vector<Particle>{{{1, 2}, 3, float16(0.5F)}, {{3, 4}, 5, float16(2.0F)}});
  const Buffer<float> scale = dev.upload(Floats{10}), loss = dev.zeros<float>(1);
  const Kernel move{"move", [](View<Particle> all, View<const float> k) {
                      auto& p = all[item_id()];
                      p.place.x += p.place.y * cast<float>(p.charge) * k[0] * cast<float>(p.kind);
                      p.kind += 1;
                    }};
  const Tape tape(dev, {particles, scale}, [&] {
    dev.launch(move, Items{2}, particles, scale);
    sum(transform(particles, [](auto p) { return p.place.x; }), loss);
  });
  const auto [of_particles, of_scale] = tape.gradient(loss, std::tie(particles, scale));
  const Particle second = of_particles.download()[1];
  EXPECT_EQ(second.place, (Vec2f{1, 100}));
  EXPECT_EQ(second.kind, 0);
  EXPECT_EQ(static_cast<float>(second.charge), 200);
  EXPECT_EQ(of_scale.download(), Floats{43});
}

const Kernel advance{"advance", [](In u, In k, Out next, Var<double> t) {
                       const Index i = item_id();
                       next[i] = u[i] + (u[(i + 1) % u.size()] - u[i]) / 4 +
                                 k[0] * t / (1 + u[i] * u[i]) / 50;
                     }};

TEST_P(Conformance, StepsAreCheckpointed) {
  for (const int count : {0, 1, 2, 45}) {
    const auto gradients = [&](bool is_checkpointed) {
      const Doubles start = dev.upload(noise(20, 1)), k = dev.upload(noise(1, 2)),
                    loss = dev.zeros<double>(1), part = dev.zeros<double>(1);
      Doubles u = dev.zeros<double>(20), next = dev.zeros<double>(20);
      const auto step = [&](int64_t i) {
        dev.launch(advance, Items{20}, u, k, next, static_cast<double>(i));
        std::swap(u, next);
        if (i % 7 == 3) next.upload(noise(20, i));
        sum(u * next, part);
        loss += part;
      };
      const Tape tape(dev, {start, k}, [&] {
        copy(start, u);
        for (int i = 0; i < count && !is_checkpointed; ++i) step(i);
        if (is_checkpointed) tape.steps(count, step);
        sum(u * k, part);
        loss += part;
      });
      const std::vector<double> last = u.download();
      const auto [of_start, of_k] = tape.gradient(loss, std::tie(start, k));
      EXPECT_EQ(u.download(), last);
      return evaluate(concat(of_start, of_k)).download();
    };
    const std::vector<double> wanted = gradients(false), got = gradients(true);
    for (size_t i = 0; i < got.size(); ++i)
      EXPECT_NEAR(got[i], wanted[i], 1e-9) << count << " steps";
  }
}

TEST_P(Conformance, ATapeAndItsGradientCanBeRecorded) {
  const Buffer<float> x = dev.upload(Floats{1, 2, 3}), y = dev.zeros<float>(3),
                      loss = dev.zeros<float>(1);
  const Recording descend = dev.record([&] {
    const Tape tape(dev, {x}, [&] {
      copy(x, y);
      tape.steps(3, [&](int64_t) { y += x; });
      sum(y * y, loss);
    });
    x -= tape.gradient(loss, x) / 64;
  });
  for (int i = 0; i < 3; ++i) descend.replay();
  EXPECT_EQ(x.download(), (Floats{0.125F, 0.25F, 0.375F}));
  EXPECT_EQ(loss.download(), Floats{14});
}

TEST_P(Conformance, ACustomRuleMayWriteOtherMemory) {
  const Buffer<float> x = dev.upload(Floats{3}), y = dev.zeros<float>(1),
                      factor = dev.upload(Floats{1});
  const Tape tape(dev, {x}, [&] {
    const auto square_and_spoil = [&] {
      copy(evaluate(x * x), y);
      fill(x, 0);
    };
    tape.custom(x, y, square_and_spoil, [](auto before, auto of_y) { return 2 * before * of_y; });
    tape.steps(3, [&](int64_t i) {
      tape.custom(
          y, y, [&] { fill(factor, static_cast<float>(i + 2)); },
          [](auto, auto of_y) { return of_y; });
      y *= factor;
    });
  });
  EXPECT_EQ(tape.gradient(y, x).download(), Floats{6 * 24});
}

TEST_P(Conformance, ATapeMayOverwriteWhatAnotherKeeps) {
  const Buffer<float> x = dev.upload(Floats{3}), y = dev.zeros<float>(1);
  const Tape first(dev, {x}, [&] { copy(x * x, y); });
  const Tape second(dev, {x}, [&] { x *= 5; });
  EXPECT_EQ(first.gradient(y, x).download(), Floats{6});
  EXPECT_EQ(second.gradient(x, x).download(), Floats{5});
}

TEST_P(Conformance, DetachLeavesWhatItsLambdaStores) {
  const Buffer<float> x = dev.upload(Floats{3}), y = dev.zeros<float>(1);
  const Tape tape(dev, {x}, [&] {
    y += x * detach(transform(x, [&](auto v) { return y[Index(0)] = v * v; }));
  });
  EXPECT_EQ(tape.gradient(y, x).download(), Floats{6 + 9});
}

TEST_P(Conformance, AnEmptyFilterHasAGradientOfZero) {
  const Buffer<float> x = dev.upload(Floats{1, 2}), loss = dev.zeros<float>(1);
  const Tape tape(dev, {x}, [&] { sum(evaluate(filter(x, [](auto v) { return v > 5; })), loss); });
  EXPECT_EQ(tape.gradient(loss, x).download(), (Floats{0, 0}));
}

TEST_P(Conformance, ACustomRuleWrapsOtherCode) {
  const Buffer<float> x = dev.upload(Floats{1, 2, 3}), y = dev.zeros<float>(3),
                      loss = dev.zeros<float>(1);
  const Tape tape(dev, {x}, [&] {
    const auto cube = [&] {
      Floats values = x.download();
      for (float& each : values) each *= each * each;
      y.upload(values);
    };
    tape.custom(x, y, cube, [](auto before, auto of_y) { return 3 * before * before * of_y; });
    x += y;
    sum(x * detach(y), loss);
  });
  EXPECT_EQ(tape.gradient(loss, x).download(), (Floats{4, 13 * 8, 28 * 27}));
}

}  // namespace
}  // namespace knap::test
