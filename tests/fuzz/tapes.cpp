// Random launches and array calls on a tape. The same program also runs on dual numbers, which is
// forward mode, and on moved inputs, which gives differences.
#include <knap/all.hpp>

#include "fuzz/programs.hpp"

namespace knap::fuzz {
namespace {

/// A value and its tangent.
using Dual = Vec<double, 2>;
using Real = Var<double>;

constexpr int lanes = 32, cells = 3;

Real value_of(const Real& a) { return a; }
Real value_of(const Var<Dual>& a) { return a.x; }

/// Bounded, and with small slopes, so that differences stay accurate.
Real blend(int which, const Real& a, const Real& b) {
  switch (which) {
    case 0: return a;
    case 1: return 0.3;
    case 2: return 0.6 * a - 0.4 * b;
    case 3: return clamp(a * b * 0.5 + 0.3, -1.0, 1.0);
    case 4: return a / (1 + b * b);
    default: return sqrt(1 + a * a) - 1 + 0.1 * abs(b + 0.0071);
  }
}

Var<Dual> blend(int which, const Var<Dual>& a, const Var<Dual>& b) {
  const auto [value, slope] = jvp([&](auto p) { return blend(which, p.x, p.y) + 0 * p.x; },
                                  Var<Dual>{a.x, b.x}, Var<Dual>{a.y, b.y});
  return {value, slope};
}

/// Associative, but not commutative.
const auto first_greatest = [](auto a, auto b) { return select(value_of(b) > value_of(a), b, a); };

void add_atomically(Real& total, const Real& term) { atomic_add(total, term); }
void add_atomically(Var<Dual>& total, const Var<Dual>& term) {
  for (int i = 0; i < 2; ++i) atomic_add(total[i], term[i]);
}

/// An item may read all of `in`, and has a row of `rows` and an element of `own` to itself.
template <class T>
struct RandomItem {
  void statement(Dice& dice, int depth, bool may_jump, bool is_together) {
    const auto block = [&](bool loops, bool together) {
      for (int i = dice.below(3); i >= 0; --i) statement(dice, depth + 1, loops, together);
    };
    switch (dice.below(depth < 2 ? 12 : 8)) {
      case 0:
        if (may_jump)
          if_(condition(dice), dice.below(2) == 0 ? +[] { break_(); } : +[] { continue_(); });
        state = state * 5 + 3;
        break;
      case 1: {
        const Var<T> term = expression(dice) * 0.01;
        if (target().has_64_bit_atomics)
          add_atomically(totals[dice.below(2) == 0 ? Var<int>(0) : state & 3], term);
        break;
      }
      case 2:
      case 3:
        if (is_together) return exchange(dice);
        [[fallthrough]];
      default: {
        const Var<T> value = expression(dice);
        place(dice) = value;
        break;
      }
      case 8: if_(condition(dice), [&] { block(may_jump, false); }); break;
      case 9:
        if_(condition(dice), [&] { block(may_jump, false); }).else_([&] {
          block(may_jump, false);
        });
        break;
      case 10:
      case 11: {
        const bool agrees = dice.below(3) > 0;
        for (const auto& i : range(agrees ? rounds : state & 3)) {
          round = i;
          const bool stays_together = is_together && agrees && dice.below(2) == 0;
          block(!stays_together, stays_together);
        }
      }
    }
  }

  void exchange(Dice& dice) {
    const Var<T> given = expression(dice);
    Var<T>& got = kept[dice.below(2)];
    switch (dice.below(5)) {
      case 0: got = subgroup::shuffle(given, state & (subgroup::size() - 1)); break;
      case 1: got = subgroup::shuffle_xor(given, subgroup::size() / 2); break;
      case 2: got = workgroup::reduce(given, std::plus<>{}) / lanes; break;
      default: {
        const Shared<T> slots(lanes);
        slots[local_id()] = given;
        barrier();
        got = slots[dice.below(2) == 0 ? state & (lanes - 1) : round % lanes];
        barrier();
      }
    }
  }

  Var<T>& place(Dice& dice) {
    switch (dice.below(6)) {
      case 0: return rows(item_id(), dice.below(cells));
      case 1: return rows(item_id(), (state & 63) % cells);
      case 2:
      case 3: return own[item_id()];
      default: return kept[dice.below(2)];
    }
  }

  Var<T> operand(Dice& dice) {
    const Index i = item_id(), size = in.size();
    const int shift = dice.below(5) - 2;
    switch (dice.below(11)) {
      case 0: return in[i];
      case 1: return in[clamp(i + shift, 0, size - 1)];
      case 2: return in[(i + 2 * size + shift) % size];
      case 3: return in[dice.below(2) == 0 ? Index(0) : round % size];
      case 4: return in[(state & 1023) % size];
      default: return place(dice);
    }
  }

  Var<bool> condition(Dice& dice) {
    if (dice.below(2) == 0) return (state >> dice.below(3) & 1) == 0;
    const Real a = value_of(operand(dice));
    return a + 0.0137 > value_of(operand(dice));
  }

  Var<T> expression(Dice& dice) {
    const Var<T> a = operand(dice);
    const Var<T> b = operand(dice);
    return blend(dice.below(6), a, b);
  }

  View<const T> in;
  View<T, 2> rows;
  View<T> own, totals;
  Var<int> rounds;
  Var<int> state = cast<int>(item_id()) * 7 + rounds, round = 0;
  std::array<Var<T>, 2> kept = {};
};

/// Three arrays, each with room for `cells` elements for each item and four more.
template <class T>
class RandomWork {
 public:
  RandomWork(const Program& program, Device dev) : dev_(dev) {
    for (const uint64_t seed :
         std::span(program.steps).first(std::min<size_t>(program.steps.size(), 3))) {
      Dice dice(seed);
      const int kind = dice.below(4);
      steps_.push_back(kind == 0 ? array_call(dice) : kind == 1 ? stencil(dice) : launch(dice));
    }
  }

  void run(const Span<T, 2>& memory, int rounds) const {
    for (size_t i = 0; i < steps_.size(); ++i)
      steps_[i]({memory.row(i % 3), memory.row((i + 1) % 3), memory.row((i + 2) % 3)}, rounds);
  }

 private:
  using Step = std::function<void(const std::array<Span<T>, 3>&, int rounds)>;

  Step launch(Dice& dice) const {
    const bool is_grouped = dice.below(3) == 0, is_reversed = dice.below(4) == 0;
    const uint64_t seed = dice.below(INT32_MAX);
    const Kernel kernel{
        "on_tape",
        [=](View<const T> in, View<T, 2> rows, View<T> own, View<T> totals, Var<int> rounds) {
          Dice body(seed);
          RandomItem<T> item{in, rows, own, totals, rounds};
          for (int i = body.below(4); i >= 0; --i) item.statement(body, 0, false, is_grouped);
          const Var<T> last = item.operand(body);
          item.place(body) = blend(2, blend(4, item.kept[0], last), item.kept[1]);
        },
        {.retrace = false}};
    return [=, dev = dev_](const std::array<Span<T>, 3>& a, int rounds) {
      const int64_t room = (a[0].size() - 4) / cells,
                    items = is_grouped ? room / lanes * lanes : room;
      const Span<T> in = a[0].slice(0, room);
      dev.launch(kernel, is_grouped ? detail::Shape(Groups{items / lanes, lanes}) : Items{items},
                 is_reversed ? in.reversed() : in,
                 a[2].slice(0, items * cells).reshape(items, cells), a[1].slice(0, items),
                 a[1].slice(items, items + 4), rounds);
    };
  }

  Step stencil(Dice& dice) const {
    const bool is_flat = dice.below(3) == 0, is_turned = !is_flat && dice.below(4) == 0;
    const uint64_t seed = dice.below(INT32_MAX);
    const Kernel kernel{
        "stencil",
        [=](View<const T, 2> in, View<T, 2> out, View<const T> flat_in, View<T> flat_out,
            View<const T> other) {
          Dice body(seed);
          const Index cols = item_count(1), own = item_id(0) * cols + item_id(1);
          const auto near = [&](int d) -> Index {
            const Index i = item_id(d) + (body.below(5) - 2), n = item_count(d);
            switch (body.below(4)) {
              case 0: return item_id(d);
              case 1: return clamp(i, 0, n - 1);
              case 2: return (i + 2 * n) % n;
              default: return select(i < 0, 0, select(i >= n, n / 2, i));
            }
          };
          Var<T> total =
              body.below(3) == 0 ? Var<T>(other[body.below(2) == 0 ? own : Index(0)]) : Var<T>();
          for (int tap = body.below(4); tap >= 0; --tap) {
            const Index row = near(0), col = near(1);
            if_(body.below(4) == 0 ? row != col : Var<bool>(true), [&] {
              total = blend(2 + body.below(4), is_flat ? flat_in[row * cols + col] : in(row, col),
                            total);
            });
          }
          Var<T>& result = is_flat ? flat_out[own] : out(item_id(0), item_id(1));
          if_(body.below(4) == 0 ? own % 3 != 0 : Var<bool>(true),
              [&] { result = body.below(4) == 0 ? blend(4, total, result) : total; });
        },
        {.retrace = false}};
    return [=, dev = dev_](const std::array<Span<T>, 3>& a, int rounds) {
      const int64_t rows = std::min<int64_t>(1 + 9 * rounds, a[0].size() / 5),
                    cols = a[0].size() / rows, size = rows * cols;
      const Span<T> in = a[0].slice(0, size), out = a[1].slice(0, size);
      dev.launch(kernel, Items{rows, cols},
                 is_turned ? in.reshape(cols, rows).transposed() : in.reshape(rows, cols),
                 out.reshape(rows, cols), in, out, a[2]);
    };
  }

  Step array_call(Dice& dice) const {
    return [dev = dev_, kind = dice.below(9), which = 2 + dice.below(4)](
               const std::array<Span<T>, 3>& a, int rounds) {
      const int64_t size = a[0].size();
      const auto chain = transform(a[0], reverse(a[which % 2 * 2]),
                                   [=](auto x, auto y) { return blend(which, x, y); });
      const auto indices = iota<int64_t>(dev, size) * (rounds + 2) / 3 % size;
      switch (kind) {
        case 0: copy(chain, a[2]); break;
        case 1: inclusive_scan(chain / static_cast<double>(size), a[1]); break;
        case 2: inclusive_scan(chain, first_greatest, a[1]); break;
        case 3: sum(chain / static_cast<double>(size), a[1].slice(0, 1)); break;
        case 4: reduce(chain, T{}, first_greatest, a[1].slice(1, 2)); break;
        case 5: copy(gather(chain, indices), a[0]); break;
        case 6: histogram(indices, chain / 4.0, size, a[1]); break;
        case 7: copy(filter(chain, [](auto x) { return value_of(x) > 0.0137; }), a[1]); break;
        default:
          sort(a[0], [](auto x, auto y) {
            return floor(value_of(x) * 7 + 0.137) < floor(value_of(y) * 7 + 0.137);
          });
      }
    };
  }

  Device dev_;
  std::vector<Step> steps_;
};

double dot_of(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace

std::string run_tapes(const Program& program, uint64_t data_seed, const Device& dev) {
  if (!dev.target().has_double) return "";
  Dice data(data_seed);
  const int64_t size = cells * (1 + data.below(data.one_of({3, 70, 300}))) + 4;
  const int rounds = data.below(data.one_of({3, 3, 9})), repeats = program.setting % 4 == 0 ? 3 : 1;
  const auto random = [&] {
    std::vector<double> all(3 * size);
    for (double& each : all) each = data.below(2'000'000) / 1e6 - 1;
    return all;
  };
  const std::vector<double> x = random(), u = random(), v = random();
  const RandomWork<double> work(program, dev);
  try {
    const Buffer<double> memory = dev.upload(x);
    const Tape tape(dev, {memory}, [&] {
      const auto step = [&](int64_t) { work.run(memory.reshape(3, size), rounds); };
      repeats > 1 ? tape.steps(repeats, step) : step(0);
    });
    const double value = dot_of(u, memory.download()),
                 reverse = dot_of(tape.vjp(memory, dev.upload(u), memory).download(), v);

    const Buffer<double> pairs = evaluate(interleave(dev.upload(x), dev.upload(v)));
    const RandomWork<Dual> on_duals(program, dev);
    for (int i = 0; i < repeats; ++i) on_duals.run(pairs.as<Dual>().reshape(3, size), rounds);
    const double forward = dot_of(u, pairs.slice(1, pairs.size(), 2).download());

    const auto moved = [&](double step) {
      const Buffer<double> at = evaluate(dev.upload(x) + step * dev.upload(v));
      for (int i = 0; i < repeats; ++i) work.run(at.reshape(3, size), rounds);
      return dot_of(u, at.download());
    };
    const double coarse = (moved(1e-6) - moved(-1e-6)) / 2e-6,
                 fine = (moved(1e-7) - moved(-1e-7)) / 2e-7;
    const auto differ = [](double a, double b, double tolerance) {
      return !(std::abs(a - b) <= tolerance * (1 + std::abs(a)));
    };
    // The two differences disagree if a jump is near.
    if (differ(value, moved(0), 1e-9) || differ(forward, reverse, 1e-8) ||
        (!differ(coarse, fine, 1e-5) && differ(forward, fine, 1e-4)))
      return fmt::format(
          "for 3 by {} elements and {} rounds, forward mode gives {}, the tape {}, and differences "
          "{}; the value is {} on the tape, and {} without",
          size, rounds, forward, reverse, fine, value, moved(0));
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

}  // namespace knap::fuzz
