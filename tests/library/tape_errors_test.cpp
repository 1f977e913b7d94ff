// What a tape cannot follow is an error at the user's line.
#include <knap/all.hpp>
#include <knap/diff.hpp>
#include <thread>

#include "support/errors.hpp"

struct Partly {
  float listed, unlisted;
};
KNAP_STRUCT(Partly, listed);

struct Labelled {
  float value;
  int label;
};
KNAP_STRUCT(Labelled, value, label);

namespace knap::test {
namespace {

class TapeErrors : public testing::Test {
 protected:
  /// `work` computes `y` from `x`.
  std::vector<float> differentiate(const std::function<void()>& work) const {
    const Tape tape(dev, {x}, [&] {
      work();
      sum(y, loss);
    });
    return tape.gradient(loss, x).download();
  }

  template <class Body>
  void launch(Body body, const Device& on, Options options = {}) const {
    on.launch(
        Kernel{"k", [body](View<const float> in, View<float> out) { body(in, out); }, options},
        Items{2}, x, y);
  }
  template <class Body>
  std::vector<float> through(Body body, Options options = {}) const {
    return differentiate([&] { launch(body, dev, options); });
  }

  const Device dev = Device::open("check");
  const Buffer<float> x = dev.upload({0.0F, 2.0F}), y = dev.zeros<float>(2),
                      loss = dev.zeros<float>(1);
};

// clang-format off
TEST_F(TapeErrors, AValueMayNotLeaveTheDevice) {
  EXPECT_ERROR_HERE(differentiate([&] { fill(y, sum(x)); }), "off the device", "detach");
  EXPECT_ERROR_HERE(differentiate([&] { fill(y, maximum(x)); }), "off the device");
  EXPECT_ERROR_HERE(differentiate([&] { y.upload(x.download()); }), "off the device");
  EXPECT_EQ(differentiate([&] { copy(x * sum(detach(x)) * static_cast<float>(argmax(x) + count_if(x, [](auto v) { return v > 1; })), y); }), (std::vector<float>{4, 4}));
}

TEST_F(TapeErrors, AKernelsLineIsNamed) {
  EXPECT_ERROR_HERE(through([](auto in, auto out) { atomic_add(out[1], atomic_add(out[0], in[item_id()])); }), "atomic");
  EXPECT_ERROR_HERE(through([](auto in, auto out) { atomic_max(out[0], in[item_id()]); }), "atomic");
  EXPECT_ERROR_HERE(through([](auto in, auto out) { out[item_id()] = bit_cast<float>(bit_cast<int>(in[item_id()]) + 1); }), "bits of a float");
  EXPECT_ERROR_HERE(through([](auto in, auto out) { out[item_id()] = in[1]; }, {.math = Math::reproducible}), "no fixed order", "Math::precise");
  EXPECT_ERROR_HERE(through([](auto in, auto out) { out[item_id()] = sqrt(in[item_id()] - 1); }), "first becomes NaN");
  EXPECT_ERROR_HERE(differentiate([&] { copy(cast<float>(x.as<int>()), y); }), "as another type");
}

TEST_F(TapeErrors, NoGradientIsZeroByAccident) {
  EXPECT_TRUE(mentions(error_of([&] { differentiate([&] { copy(detach(x), y); }); }), {"does not depend on the input"}));
  const Tape tape(dev, {x}, [&] { sum(x * y, loss); });
  EXPECT_ERROR_HERE(tape.gradient(loss, y), "not one of the inputs");
  EXPECT_ERROR_HERE(tape.gradient(y, x), "has 2 elements", "vjp");
  EXPECT_ERROR_HERE(tape.vjp(y, loss, x), "cotangent has 1");
  EXPECT_ERROR_HERE(Tape(dev, {dev.zeros<int>(1)}, [] {}), "has no floats");
}

TEST_F(TapeErrors, WorkThatTheTapeCannotSeeIsRefused) {
  EXPECT_ERROR_HERE(differentiate([&] { Tape(dev, {y}, [] {}); }), "do not nest");
  const Recording recording = dev.record([&] { copy(x, y); });
  EXPECT_ERROR_HERE(differentiate([&] { recording.replay(); }), "tape");
  std::string elsewhere;
  EXPECT_ERROR_HERE(const Tape tape(dev, {x}, [&] { std::jthread([&] { elsewhere = error_of([&] { copy(x, y); }); }).join(); throw Error(elsewhere); }), "another thread");
  EXPECT_ERROR_HERE(const Tape tape(dev, {x}, [&] { tape.custom(loss, y, [&] { copy(x, y); }, [](auto a, auto) { return a; }); }), "does not name it");
  const Tape tape(dev, {x}, [] {});
  EXPECT_ERROR_HERE(tape.steps(1, [](int64_t) {}), "from the lambda");
}

TEST_F(TapeErrors, ACustomRuleMustNameWhatMatters) {
  const auto same = [](auto, auto given) { return given; };
  const Buffer<float> other = dev.zeros<float>(2);
  EXPECT_ERROR_HERE(const Tape tape(dev, {x}, [&] { tape.custom(x, y, [&] { copy(x, y); copy(y, other); }, same); sum(y + other, loss); }); tape.gradient(loss, x), "does not name as");
  EXPECT_ERROR_HERE(const Tape tape(dev, {x}, [&] { tape.custom(x.slice(0, 1), loss, [&] { sum(x, loss); }, same); }), "does not name it");
}

TEST_F(TapeErrors, StepsMustSeeEveryWrite) {
  const Buffer<float> factor = dev.zeros<float>(2);
  std::string elsewhere;
  const Tape tape(dev, {x}, [&] { tape.steps(1, [&](int64_t) { x *= factor; std::jthread([&] { elsewhere = error_of([&] { fill(factor, 2); }); }).join(); }); });
  EXPECT_TRUE(mentions(elsewhere, {"another thread"}));
}

TEST_F(TapeErrors, AGroupsCopyMayNotReadWhatItWrites) {
  const Kernel turn{"turn", [](View<const float> in, View<float> out) { workgroup::copy(reverse(in), out); }};
  EXPECT_EQ(differentiate([&] { dev.launch(turn, Groups{1, 2}, x, y); }), (std::vector<float>{1, 1}));
  EXPECT_TRUE(mentions(error_of([&] { differentiate([&] { copy(x, y); dev.launch(turn, Groups{1, 2}, y, y); }); }), {"may read what it writes"}));
}

TEST_F(TapeErrors, FloatsMayNotMoveAsAStructsOtherBytes) {
  EXPECT_ERROR_HERE(differentiate([&] { copy(x.as<Labelled>(), y.as<Labelled>()); }), "as another type");
  const auto one = dev.upload({Labelled{2, 3}});
  const Tape tape(dev, {one}, [&] { sum(transform(one, one.as<int>().slice(1, 2), [](auto a, auto n) { return a.value * n; }), loss); });
  EXPECT_EQ(tape.gradient(loss, one).read(0).value, 3);
  EXPECT_ERROR_HERE(differentiate([&] { copy(x.as<Partly>(), y.as<Partly>()); }), "as another type");
}

TEST_F(TapeErrors, ACustomRuleMustFitItsInputs) {
  EXPECT_ERROR_HERE(const Tape tape(dev, {x}, [&] { tape.custom(x, loss, [&] { sum(x, loss); }, [](auto, auto given) { return given; }); }); tape.gradient(loss, x), "a gradient of 1 for input 0");
}
// clang-format on

TEST(TapeMemory, GrowsWithTheColumnsThatItKeeps) {
  const Device dev = Device::open("cpu");
  const Buffer<float, 2> m = dev.zeros<float>(256, 256);
  const Buffer<float> loss = dev.zeros<float>(1);
  fill(m, 3);
  const int64_t before = dev.memory_used();
  const Tape tape(dev, {m}, [&] {
    for (int j = 0; j < 256; ++j) copy(m.col(j) * m.col(j), m.col(j));
    sum(m, loss);
  });
  EXPECT_LT(dev.memory_used() - before, 4 * m.size() * 4);
  EXPECT_EQ(tape.gradient(loss, m).download(), std::vector<float>(m.size(), 6));
}

TEST(TapeMemory, OfAnotherLibraryMayChangeAtAnyTime) {
  const Device dev = Device::open("cpu");
  std::vector<float> factor{2};
  const Buffer<float> x = dev.upload({1.0F});
  const Tape tape(dev, {x}, [&] {
    for (int i = 0; i < 2; ++i) {
      x *= native::wrap(dev, factor.data(), 1);
      dev.synchronize();
      factor[0] += 1;
    }
  });
  EXPECT_EQ(tape.gradient(x, x).download(), std::vector<float>{6});
}

TEST(TapeSteps, TakeLogarithmicMemory) {
  const Device dev = Device::open("cpu");
  constexpr int64_t size = 1 << 16;
  const Buffer<float> start = dev.zeros<float>(size), u = dev.zeros<float>(size),
                      loss = dev.zeros<float>(1);
  const int64_t before = dev.memory_used();
  int64_t at_last_step = 0;
  const auto measure = [&](auto, auto given) {
    at_last_step = dev.memory_used();
    return given;
  };
  const Tape tape(dev, {start}, [&] {
    copy(start, u);
    tape.steps(500, [&](int64_t i) {
      u += u * u;
      if (i == 499) tape.custom(u, u, [] {}, measure);
    });
    sum(u, loss);
  });
  EXPECT_EQ(sum(tape.gradient(loss, start)), size);
  EXPECT_GT(at_last_step, before);
  EXPECT_LT(at_last_step - before, 25 * size * 4);
}

}  // namespace
}  // namespace knap::test
