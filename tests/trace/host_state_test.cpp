// The check device finds C++ state that a kernel treats as if it were on the device.
#include <random>

#include "support/check_device.hpp"

namespace knap::test {
namespace {

class HostState : public CheckDevice {
 protected:
  std::string traced(auto body, Options options = {}) {
    return error_of([&] { dev.launch(Kernel{"buggy", body, options}, Items{1}, ints(8)); });
  }

  std::string warning(auto body) {
    testing::internal::CaptureStderr();
    EXPECT_EQ(traced(body), no_report);
    return testing::internal::GetCapturedStderr();
  }
};

TEST_F(HostState, ACounterThatALoopChanges) {
  const auto body = [](View<int> x) {
    auto c = 0;
    for ([[maybe_unused]] auto j : range(4)) c += 2;  // bug
    x[0] = c;                                         // use
  };
  EXPECT_BUG(traced(body), "this loop changes a C++ variable", line_tagged("use"));
  EXPECT_EQ(traced(body, {.retrace = false}), no_report);
}

TEST_F(HostState, ACounterThatOnlyItsLoopUses) {
  const auto body = [](View<int> x) {
    int k = 0;
    for (auto j : range(4)) {  // bug
      x[k++] = j;              // use
    }
  };
  EXPECT_BUG(traced(body), line_tagged("use"));
}

TEST_F(HostState, AWhileLoopOnAHostCounter) {
  const auto body = [](View<int> x) {
    int k = 0;
    while_([&] { return k < x[0]; }, [&] { ++k; });  // bug
  };
  EXPECT_BUG(traced(body), "this loop");
}

TEST_F(HostState, AFlagThatANestedBranchSets) {
  const auto body = [](View<int> x) {
    for (auto j : range(4)) {
      bool found = false;
      if_(x[j] == 1, [&] { x[j] = 2; });
      if_(x[j] == 3, [&] { found = true, x[j] = 4; });  // bug
      if_(x[j] == 5, [&] { x[j] = 6; });
      if (found) x[j] += 1;
    }
  };
  EXPECT_BUG(traced(body), "this branch");
}

TEST_F(HostState, ACounterThatOnlyALaterBranchUses) {
  const auto body = [](View<int> x) {
    int k = 0;
    if_(x[7] == 0, [&] { x[6] = 1; });
    if_(x[7] == 1, [&] { x[k++] = 1; });  // bug
    if_(x[7] == 2, [&] { x[k] = 2; });    // use
  };
  EXPECT_BUG(traced(body), line_tagged("use"));
}

TEST_F(HostState, InAFunctionAndInAnArrayCall) {
  const auto sign = [](Var<int> v) {
    int result = 1;
    if_(v < 0, [&] { result = -1, v = -v; });  // bug
    return v * result;
  };
  const Function function{"sign", sign};
  EXPECT_BUG(traced([&](View<int> x) { x[0] = function(x[1]); }), "this branch");
  EXPECT_TRUE(
      mentions(error_of([&] { transform(ints(1), sign); }), {line_tagged("bug"), "this branch"}));
}

TEST_F(HostState, ANumberThatIsCapturedByReference) {
  int scale = 2;
  const Kernel kernel{"buggy", [&](View<int> x) {
                        x[0] *= scale;  // bug
                      }};
  const auto x = ints(1);
  dev.launch(kernel, Items{1}, x);
  dev.launch(kernel, Items{1}, x);
  scale = 3;
  EXPECT_BUG(error_of([&] { dev.launch(kernel, Items{1}, x); }),
             "was 2 when the kernel was traced, and is now 3");
}

TEST_F(HostState, AHostRandomNumber) {
  std::minstd_rand engine(1);
  EXPECT_ERROR_HERE(generate(dev, 4, [&](const Index& i) { return i + int64_t(engine()); }),
                    "Random");
}

TEST_F(HostState, OrdinaryHostCodeRaisesNoAlarm) {
  int traces = 0;
  const auto body = [&](View<int> x) {
    ++traces;
    Var<int> size = 4;
    const Function twice{"twice", [](Var<int> v) { return v * 2; }};
    for (int pass = 0; pass < 3; ++pass) {
      for (auto j : range(size)) {
        std::vector<Var<int>> parts;
        for (int k = 0; k < 3; ++k)
          if_(j > k, [&] {
            x[k] += twice(pass);
            ++traces;
          });
        parts.assign(2, j);
        size = parts[1];
      }
      x.slice(0, size)[0] += 1;
    }
  };
  EXPECT_EQ(warning(body), "");
}

TEST_F(HostState, AReturnFromABranch) {
  const std::string store = warning([](View<int> x) {
    const Index i = item_id();
    if_(x[i] < 0, [&] {  // store
      x[i] = 0;
      return;  // NOLINT(readability-redundant-control-flow)
    });
    x[i] = 9;  // again
  });
  EXPECT_TRUE(
      mentions(store, {line_tagged("store") + ": warning", line_tagged("again"), "return_()"}));
  const std::string variable = warning([](View<int> x) {
    Var<int> result;
    if_(x[0] < 0, [&] { result = 0; });  // variable
    result = x[0];
    x[1] = result;
  });
  EXPECT_TRUE(mentions(variable, {line_tagged("variable") + ": warning"}));
}

TEST_F(HostState, BranchesThatMatterRaiseNoWarning) {
  EXPECT_EQ(warning([](View<int> x) {
              Index i = item_id();
              if_(x[7] < 0, [&] { x[i] = 0; });
              x[i] += 9;
              if_(x[7] < 1, [&] { x[i] = 0, return_(); });
              x[i] = 9;
              if_(x[7] < 2, [&] { x[i] = 0, x[i + 1] = 0; });
              x[i] = 9;
              if_(x[7] < 3, [&] { x[i] = 0; });
              if_(x[7] < 4, [&] { x[i] = 1, i += 1; });
              x[i] = 9;
            }),
            "");
}

}  // namespace
}  // namespace knap::test
