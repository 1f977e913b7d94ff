// A random function of four numbers, with branches, loops, jumps, a local array and calls.
#include <knap/diff.hpp>

#include "fuzz/programs.hpp"

namespace knap::fuzz {
namespace {

using Point = Vec<double, 4>;
using Number = Var<double>;

class RandomFunction {
 public:
  RandomFunction(const Var<Point>& x, const Var<int>& n, bool has_array) : v_(x), n_(n) {
    if (has_array) array_.emplace(cells);
    for (int i = 0; i < cells; ++i) cell(i) = x[i] * 0.5;
  }

  void statement(Dice& dice, int depth, bool is_in_loop) {
    const auto block = [&](bool loops) {
      for (int i = dice.below(3); i >= 0; --i) statement(dice, depth + 1, loops);
    };
    switch (dice.below(depth < 3 ? 12 : 7)) {
      case 0:
        if (is_in_loop)
          if_(condition(dice), dice.below(2) == 0 ? +[] { break_(); } : +[] { continue_(); });
        [[fallthrough]];
      case 1: state_ = state_ * 5 + 3; break;
      case 2: {
        const Number term = expression(dice);
        sum_ += term;
        break;
      }
      case 7: if_(condition(dice), [&] { block(is_in_loop); }); break;
      case 8:
        if_(condition(dice), [&] { block(is_in_loop); }).else_([&] { block(is_in_loop); });
        break;
      case 9: {
        const int step = dice.one_of({1, 1, 2, -1});
        const Var<int> count = depth == 0 && dice.below(3) == 0 ? n_ : n_ % 4;
        for (const auto& i :
             step > 0 ? range(Var<int>(0), count, step) : range(count, Var<int>(0), step)) {
          state_ += i;
          block(true);
        }
        break;
      }
      case 10: {
        Var<int> left = n_ % 5;
        while_([&] { return left > 0; },
               [&] {
                 left -= 1;
                 block(true);
               });
        break;
      }
      case 11: call(dice, depth); break;
      default: {
        const Number value = expression(dice);
        place(dice) = value;
      }
    }
  }

  Var<Point> result() { return v_ + Var<Point>{cell(0), cell(1), cell(2) * sum_, sum_}; }

 private:
  static constexpr int cells = 3;

  Number& cell(const Var<int>& i) { return array_ ? (*array_)[i] : v_[i]; }

  Number& place(Dice& dice) {
    switch (dice.below(5)) {
      case 0: return cell(dice.below(cells));
      case 1: return cell((state_ & 63) % cells);
      case 2: return v_[state_ & 3];
      default: return v_[dice.below(4)];
    }
  }

  Var<bool> condition(Dice& dice) {
    if (dice.below(2) == 0) return (state_ >> dice.below(3) & 1) == 0;
    const Number a = place(dice);
    return a + 0.0137 > place(dice);
  }

  /// Bounded, and with small slopes, so that differences stay accurate.
  Number expression(Dice& dice) {
    Number a = place(dice);
    const Number b = place(dice);
    switch (dice.below(9)) {
      case 0: return a;
      case 1: return 0.3;
      case 2: return 0.6 * a - 0.4 * b;
      case 3: return clamp(a * b * 0.5 + 0.3, -1.0, 1.0);
      case 4: return sin(a + 0.3 * b);
      case 5: return a / (1 + b * b);
      case 6: return sqrt(1 + a * a) - 1 + 0.1 * abs(b + 0.0071);
      case 7: return select(condition(dice), -a, atan2(b, 2 + a * a));
      default: return tanh(a) * exp(-b * b);
    }
  }

  void call(Dice& dice, int depth) {
    const uint64_t seed = dice.below(INT32_MAX);
    const bool has_array = array_.has_value();
    const Function inner{"inner", [=](Number& changed, Var<Point> x, Var<int> n) {
                           Dice own(seed);
                           RandomFunction body(x, n, has_array);
                           for (int i = 0; i < 2; ++i) {
                             body.statement(own, depth + 1, false);
                             changed = 0.5 * changed + 0.5 * body.expression(own);
                             if_(body.condition(own), [&] { return_(body.v_[i]); });
                           }
                           return sin(body.result().z);
                         }};
    const Number returned = inner(place(dice), v_, n_);
    place(dice) = returned;
  }

  Var<Point> v_;
  Var<int> n_, state_ = n_;
  Number sum_ = 0;
  std::optional<Local<double>> array_;
};

struct Found {
  /// u·(J v) in forward mode and in reverse, and two differences of u·f along v.
  double forward, reverse, coarse, fine;
  /// vᵀ H u, by forward mode over reverse and by reverse over forward.
  double one_way, other_way;
};

}  // namespace

std::string run_gradients(const Program& program, uint64_t data_seed, const Device& dev) {
  if (!dev.target().has_double) return "";
  const bool nests = program.setting % 8 == 0;
  const Kernel kernel{
      "gradients",
      [=](View<const Point, 2> given, View<const int> counts, View<double, 2> out) {
        const Index i = item_id();
        const Var<Point> x = given(i, 0), u = given(i, 1), v = given(i, 2);
        const auto f = [&](Var<Point> at) {
          RandomFunction function(at, counts[i], program.setting % 3 == 0);
          for (const uint64_t each :
               std::span(program.steps)
                   .first(std::min<size_t>(program.steps.size(), nests ? 2 : 5))) {
            Dice dice(each);
            function.statement(dice, 0, false);
          }
          return function.result();
        };
        out(i, 0) = dot(u, jvp(f, x, v).second);
        out(i, 1) = dot(vjp(f, x, u).second, v);
        for (const auto& k : range(4)) {
          const Number step = select(k < 2, 1e-6, 1e-7) * (1 - k % 2 * 2);
          out(i, 2 + k / 2) += dot(u, f(x + step * v)) / (2 * step);
        }
        if (!nests) return;
        const auto scalar = [&](Var<Point> at) { return dot(u, f(at)); };
        out(i, 4) = dot(v, jvp([&](auto at) { return grad(scalar, at); }, x, u).second);
        out(i, 5) = dot(u, grad([&](auto at) { return jvp(scalar, at, v).second; }, x));
      },
      {.retrace = false}};
  constexpr int items = 19;
  Dice data(data_seed);
  std::vector<Point> points(3 * items);
  for (Point& each : points) {
    for (int d = 0; d < 4; ++d) each[d] = data.below(2'000'000) / 1e6 - 1;
  }
  std::vector<int> counts(items);
  for (int& each : counts) each = data.below(data.one_of({4, 12, 70}));
  try {
    const auto out = dev.zeros<double>(items, 6);
    dev.launch(kernel, Items{items}, dev.upload(points).reshape(items, 3), dev.upload(counts), out);
    const std::vector<double> all = out.download();
    const auto differ = [](double a, double b, double tolerance) {
      return !(std::abs(a - b) <= tolerance * (1 + std::abs(a)));
    };
    for (size_t i = 0; i < items; ++i) {
      Found found{};
      std::memcpy(&found, &all[6 * i], sizeof found);
      // The two differences disagree if a jump is near.
      const bool is_smooth = !differ(found.coarse, found.fine, 1e-5);
      if (differ(found.forward, found.reverse, 1e-9) ||
          differ(found.one_way, found.other_way, 1e-8) ||
          (is_smooth && differ(found.forward, found.fine, 1e-4)))
        return fmt::format("item {} with {} rounds has {}", i, counts[i],
                           std::span(all).subspan(6 * i, 6));
    }
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

}  // namespace knap::fuzz
