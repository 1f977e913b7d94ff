// Mistakes that tracing finds. Each is reported with the lines of the places involved.
#include <knap/knap.hpp>
#include <optional>

#include "support/errors.hpp"

namespace knap::test {
namespace {

template <class Body>
std::string error_in(Body body, const detail::Shape& shape = Groups{1, 64}) {
  return error_of([&] { emit(Kernel{"faulty", body}, Target::parse("cuda:sm_90"), shape); });
}

constexpr const char* no_error = "nothing was thrown";

TEST(Misuse, AVarAfterItsBranch) {
  const std::string error = error_in([](View<int> x) {
    std::optional<Var<int>> escaped;
    if_(x[0] > 0, [&] {    // branch
      escaped = x[1] + 1;  // made
    });
    const Var<int> other = x[2];
    const auto sum = other + *escaped;  // used
  });
  EXPECT_TRUE(error.starts_with(line_tagged("used"))) << error;
  EXPECT_TRUE(mentions(error, {"\"faulty\"", line_tagged("branch"), "has closed"}));
}

TEST(Misuse, AReferenceAfterItsLoop) {
  const std::string error = error_in([](View<Vec2f> x) {
    Var<Vec2f>* last = nullptr;
    for (auto i : range(3)) {  // loop
      last = &x[i];            // made
    }
    *last *= 2;  // used
  });
  EXPECT_TRUE(error.starts_with(line_tagged("used"))) << error;
  EXPECT_TRUE(mentions(error, {line_tagged("made"), "loop at " + line_tagged("loop")}));
}

TEST(Misuse, AVarFromAnotherKernelOrFunction) {
  std::optional<Var<int>> kept;
  const auto make = [&](View<int> x) {
    const Var<int> value = x[0];
    kept.emplace(value);  // made
  };
  const auto use = [&](View<int> x) {
    x[0] = *kept;  // used
  };
  EXPECT_EQ(error_in(make), no_error);
  EXPECT_TRUE(mentions(error_in(use), {line_tagged("used"), "another kernel"}));

  const std::string error = error_in([](View<int> x) {
    const Var<int> outer = x[0];              // made
    Function{"f", [&] { return -outer; }}();  // used
  });
  EXPECT_TRUE(
      mentions(error, {line_tagged("used"), line_tagged("made"), "pass it as a parameter"}));
}

TEST(Misuse, AVarOutsideAnyKernel) {
  EXPECT_ERROR_HERE(Var<int>{3}, "outside a kernel");
  EXPECT_ERROR_HERE(target(), "outside a kernel");
}

TEST(Misuse, AViewAssignedInABranch) {
  const std::string error = error_in([](View<int> a, View<int> b) {
    View<int> chosen = a;  // declared
    chosen = b.reversed();
    if_(a[0] > 0, [&] {
      View<int> inner = a;
      inner = b;
      chosen = b;  // assigned
    });
  });
  EXPECT_TRUE(error.starts_with(line_tagged("assigned"))) << error;
  EXPECT_TRUE(mentions(error, {line_tagged("declared")}));
}

TEST(Misuse, ACppBreakOrReturnFromASymbolicLoop) {
  const std::string broke = error_in([](View<int> x) {
    for (auto i : range(9)) {  // loop
      x[i] = 1;                // last
      break;
    }
    x[0] = 2;
  });
  EXPECT_TRUE(mentions(broke, {line_tagged("last"), line_tagged("loop"), "break_()"}));
  const std::string returned = error_in([](View<int> x) {
    for ([[maybe_unused]] auto& each : x) return;  // loop
  });
  EXPECT_TRUE(mentions(returned, {line_tagged("loop"), "return_()"}));
}

TEST(Misuse, GroupFeaturesAmongItems) {
  const auto among_items = [](auto body) { emit(Kernel{"k", body}, Target::parse("c"), Items{4}); };
  EXPECT_ERROR_HERE(among_items([] { barrier(); }), "barrier", "Groups");
  EXPECT_ERROR_HERE(among_items([] { local_id(); }), "local_id", "Groups");
  EXPECT_ERROR_HERE(among_items([] { Shared<int>(4); }), "Shared", "Groups");
  EXPECT_ERROR_HERE(among_items([] { subgroup::reduce(item_id()); }), "subgroup", "Groups");
  EXPECT_ERROR_HERE(among_items([] { subgroup::any(true); }), "subgroup::any", "Groups");
  EXPECT_ERROR_HERE(among_items([] { item_id(1); }), "no dimension 1");
}

TEST(Misuse, SmallMistakes) {
  const auto in = [](auto body) { emit(Kernel{"k", body}, Target::parse("c"), Groups{1, 4}); };
  EXPECT_ERROR_HERE(in([] { break_(); }), "not inside a symbolic loop");
  EXPECT_ERROR_HERE(in([] { return_(1); }), "a kernel returns nothing");
  EXPECT_ERROR_HERE(in([] { range(0, 4, 0).begin(); }), "step");
  EXPECT_ERROR_HERE(in([] { Var<Vec3f>()[3]; }), "index 3");
  EXPECT_ERROR_HERE(in([] { Shared<int>(8).slice(4, 9); }), "index 8", "extent of 8");
  EXPECT_ERROR_HERE(in([] { Shared<int>(8).reshape(3, 3); }), "9 elements");
  EXPECT_ERROR_HERE(in([] { Shared<int>(-1); }), "-1");
  EXPECT_ERROR_HERE(in([] { Local<float>(1 << 20); }), "local memory", "65536");
  EXPECT_ERROR_HERE(in([](Var<int> v) { atomic_add(v, 1); }), "element of a view");
  EXPECT_ERROR_HERE(in([](View<int, 2> m) { m.tile({0, 0}, {2, 2}).reshape(4); }), "evenly");
  EXPECT_ERROR_HERE(in([] { raw<int>("{} + {}", 1); }), "1 arguments");
  EXPECT_ERROR_HERE(in([] { Function{"f", [] { return_(1); }}(); }), "void");
}

TEST(Misuse, AnElseThatIsLate) {
  const std::string error = error_in([](View<int> x) {
    Branch branch = if_(x[0] > 0, [&] { x[0] = 0; });
    x[1] = 1;
    std::move(branch).else_([&] { x[0] = 1; });  // late
  });
  EXPECT_TRUE(mentions(error, {line_tagged("late"), "at once"}));
}

TEST(Misuse, Recursion) {
  std::optional<Function<void()>> f;
  f.emplace("again", [&] { (*f)(); });  // recursive
  EXPECT_TRUE(mentions(error_in([&] { (*f)(); }), {line_tagged("recursive"), "calls itself"}));
}

TEST(Misuse, PastTheLimits) {
  const auto nest = [](int depth) {
    return error_in([=](View<int> x) {
      const std::function<void(int)> descend = [&](int level) {
        x[0] = level;
        if (level < depth) if_(x[1] > level, [&] { descend(level + 1); });
      };
      descend(0);
    });
  };
  EXPECT_EQ(nest(200), no_error);
  EXPECT_TRUE(mentions(nest(201), {"more than 200 deep"}));
  const auto forever = [](Var<int> v) {
    for (;;) v += 1;  // forever
  };
  EXPECT_TRUE(mentions(error_in(forever), {line_tagged("forever"), "4000000 operations"}));
}

TEST(Misuse, WhatTheLibraryRecordsHasTheUsersLine) {
  Target target = Target::parse("glsl");
  target.has_double = false;
  const Kernel kernel{"faulty", [](View<float> x) {
                        x[0] = cast<float>(Random{1, 2}.normal<double>());  // in_library
                      }};
  const std::string error = error_of([&] { emit(kernel, target, Items{1}); });
  EXPECT_TRUE(error.starts_with(line_tagged("in_library"))) << error;
}

TEST(Misuse, AnEmptyBranchIsWarnedOfOnce) {
  const auto body = [](View<int> x) {
    if_(x[0] > 0, [&] { return; });  // empty
    x[0] = 1;
  };
  testing::internal::CaptureStderr();
  EXPECT_EQ(error_in(body), no_error);
  EXPECT_TRUE(
      mentions(testing::internal::GetCapturedStderr(), {line_tagged("empty"), "return_()"}));
  testing::internal::CaptureStderr();
  error_in(body);
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

}  // namespace
}  // namespace knap::test
