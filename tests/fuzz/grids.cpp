#include <knap/sampling.hpp>

#include "fuzz/programs.hpp"

namespace knap::fuzz {
namespace {

/// A position near `id`, which may be outside the array.
template <class I>
Var<I> shifted_id(Dice& dice, const Index& id, const Var<I>& size, const Var<I>& given,
                  const Var<I>& counter) {
  const Var<I> own = cast<I>(id);
  const auto near = static_cast<I>(dice.below(5) - 2);
  switch (dice.below(9)) {
    case 0: return own + given;
    case 1: return own * I{3} + near;
    case 2: return size - own + near;
    case 3: return own + near + size;
    case 4: return own - counter;
    case 5: return own + counter + near;
    case 6: return (own << I{1}) - given;
    default: return own + near;
  }
}

/// Brings a position inside [0, size), or clears `is_inside`.
template <class I>
Index brought_inside(Dice& dice, const Var<I>& at, const Var<I>& size, Var<bool>& is_inside) {
  switch (dice.below(5)) {
    case 0: is_inside &= (at >= I{0}) & (at < size); return cast<int64_t>(at);
    case 1: is_inside &= at % size >= I{0}; return cast<int64_t>(at % size);
    case 2:
      return cast<int64_t>(select(at < I{0}, Var<I>(), select(at > size - I{1}, size - I{1}, at)));
    default: return cast<int64_t>(clamp(at, Var<I>(), size - I{1}));
  }
}

template <class I, class T>
void add_neighbours(Dice& dice, const View<const T, 3>& in, const Index& given, Var<int>& total) {
  const auto add = [&](const Var<I>& counter) {
    Var<bool> is_inside = true;
    std::array<Index, 3> at{item_id(0), item_id(1), item_id(2)};
    for (int d = 0; d < 3; ++d) {
      if (dice.below(3) > (d == 2 ? 0 : 1)) continue;
      const Var<I> size = cast<I>(dice.below(2) == 0 ? in.extent(d) : item_count(d));
      at[d] = brought_inside(dice, shifted_id(dice, item_id(d), size, cast<I>(given), counter),
                             size, is_inside);
    }
    const int d = dice.below(3);
    const std::array<Var<bool>, 6> tests{true,
                                         true,
                                         item_id(d) != 0,
                                         item_id(d) >= given,
                                         item_id(d) + 2 <= item_count(d),
                                         !(item_id(d) == item_count(d) - 1)};
    if_(is_inside & tests[dice.below(tests.size())], [&] {
      const Var<int> value = cast<int>(in(at[0], at[1], at[2]));
      total = dice.below(2) == 0
                  ? max(total & 255, value)
                  : total * 3 + value + (dice.below(4) == 0 ? cast<int>(at[1] + at[2]) : 0);
    });
  };
  if (dice.below(6) == 0) {
    const int kind = dice.below(4);
    const auto bordered =
        kind == 3 ? with_border(in, T{7}) : with_border(in, static_cast<Border>(kind));
    const Index shift = dice.below(2) == 0 ? given : Index(dice.below(7) - 3);
    total += cast<int>(bordered(item_id(0) - 1, item_id(1) + dice.below(3), item_id(2) + shift));
  }
  if (dice.below(3) > 0) return add(Var<I>());
  const Var<int> reach = dice.below(2) == 0 ? Var<int>(1) : cast<int>(given & 3);
  for (const auto& k :
       dice.below(2) == 0 ? range(-reach, reach + 1, 1) : range(reach, -reach - 1, -1).unrolled(2))
    add(cast<I>(k));
}

template <class T>
std::string run_grid_of(const Program& program, uint64_t data_seed, const Device& dev) {
  const Kernel kernel{
      "grid",
      [&](View<const T, 3> in, View<T, 3> out, Index given) {
        Var<int> total;
        for (const uint64_t each : program.steps) {
          Dice dice(each);
          dice.one_of<decltype(&add_neighbours<int, T>)>(
              {add_neighbours<int64_t, T>, add_neighbours<int64_t, T>, add_neighbours<int, T>,
               add_neighbours<uint32_t, T>})(dice, in, given, total);
        }
        // A loop of floats, whose lanes end at different times, makes a CPU pair its vectors.
        if (program.setting % 3 == 0) {
          Var<float> rest = cast<float>(total & 1023);
          while_([&] { return rest > 1; }, [&] { rest = floor(rest * 0.5F) - 1, total += 1; });
        }
        out(item_id(0), item_id(1), item_id(2)) = cast<T>(total & 127);
      },
      {.retrace = false}};
  // The program fixes which dimensions are short, so that its cases share a few variants.
  Dice data(data_seed);
  const int form = Dice(program.setting + 1).below(5);
  const int64_t length = 20 + data.below(200);
  const std::array<std::array<int64_t, 3>, 5> shapes{
      {{2, 3, length},
       {3, length, 2 + data.below(2)},
       {2, length, 1},
       {length * 8, 1, 1},
       {length, 1 + data.below(2), 2 + data.below(2)}}};
  const auto [a, b, c] = shapes[form];
  const auto given =
      data.one_of<int64_t>({0, 1, 2, -3, 17, INT32_MAX, INT32_MIN + 5, INT64_MAX - 9, INT64_MIN});
  const int padding = data.one_of({0, 0, 0, 1});
  const bool is_transposed = form == 0 && data.below(3) == 0;
  std::vector<T> values(static_cast<size_t>(a * b * (c + padding)));
  for (T& each : values) each = static_cast<T>(data.below(120));
  const auto run = [&, a = a, b = b, c = c](const Device& on) {
    const Buffer<T> all = on.upload(values);
    const Span<T, 3> in = is_transposed ? all.reshape(c + padding, b, a).transposed()
                                        : all.reshape(a, b, c + padding);
    const Buffer<T, 3> out = on.zeros<T>(a, b, c);
    on.launch(kernel, Items{a, b, c}, in.tile({0, 0, 0}, {a, b, c}), out, given);
    return out.download();
  };
  try {
    return difference(run(dev), run(Device::open("check")), "the grid");
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace

std::string run_grid(const Program& program, uint64_t data_seed, const Device& dev) {
  const std::array by_type{run_grid_of<uint8_t>, run_grid_of<int16_t>, run_grid_of<float>,
                           run_grid_of<int64_t>};
  return by_type[Dice(program.setting).below(by_type.size())](program, data_seed, dev);
}

}  // namespace knap::fuzz
