#include "sweep/data.hpp"

#include <cstring>

#include "algorithm_work.hpp"

namespace knap::bench {
namespace {

Var<uint64_t> morton_code(const Var<Vec3d>& point) {
  Var<uint64_t> code;
  for (int axis = 0; axis < 3; ++axis) {
    const Var<uint64_t> cell =
        cast<uint64_t>(clamp(point[axis] * 0.5 + 0.5, 0.0, 0.999999) * 0x1p21);
    for (const auto& bit : range(21)) code |= (cell >> bit & 1U) << (3 * bit + axis);
  }
  return code << 1;
}

/// The bits of an integer of `width` bits, and the value of a float.
using Drawn = std::tuple<uint64_t, double>;

Lazy<Drawn> drawn_lazily(const Device& dev, Data data, int64_t size, int width) {
  return generate(dev, size, [&](const Index& i) {
    const auto is = [kind = param(static_cast<int>(data))](Data one) {
      return kind == static_cast<int>(one);
    };
    const Var<int> spare_bits = 64 - param(width);
    const Var<double> share = cast<double>(i) / cast<double>(param(size));
    Var<uint64_t> bits = mixed(cast<uint64_t>(i));
    const Var<double> chance = cast<double>(bits >> 11) * 0x1p-53;
    if_(is(Data::few_distinct), [&] { bits = mixed(Var<uint64_t>(bits % 100U)); });
    if_(is(Data::constant), [&] { bits = uint64_t{0x9E3779B97F4A7C15}; });
    if_(is(Data::with_zeros) && chance < 0.01, [&] { bits = 0U; });
    if_(is(Data::with_zeros) && bits != 0U, [&] { bits = mixed(bits); });
    if_(is(Data::sorted), [&] { bits = cast<uint64_t>(share * 0x1p64); });
    if_(is(Data::reversed), [&] { bits = ~cast<uint64_t>(share * 0x1p64); });
    if_(is(Data::sorted_runs), [&] {
      bits = cast<uint64_t>((cast<double>(i % 100'000) + chance * 0.999) * (0x1p64 / 1e5));
    });
    Var<double> real = cast<double>(bits >> 40) * 0x1p-24;
    if_(param(width) == 64 && is(Data::uniform), [&] { real = chance; });
    if_(is(Data::with_one_nan) && i == param(size) / 3,
        [&] { real = std::numeric_limits<double>::quiet_NaN(); });
    if_(is(Data::normal) || is(Data::log_normal) || is(Data::morton_cloud) ||
            is(Data::morton_surface),
        [&] {
          Random rng{1, i};
          const Var<Vec3d> point{rng.normal<double>(), rng.normal<double>(), rng.normal<double>()};
          real = select(is(Data::normal), point.x, exp(point.x));
          bits = cast<uint64_t>(select(is(Data::normal), 0.5 + real / 20, min(real / 1000, 0.999)) *
                                0x1p64);
          if_(is(Data::morton_cloud), [&] { bits = morton_code(point / 6.0); });
          if_(is(Data::morton_surface), [&] { bits = morton_code(point / length(point)); });
        });
    bits >>= spare_bits;
    if_(is(Data::below_2_20) || is(Data::around_zero) || is(Data::zipf), [&] {
      real = floor(select(is(Data::zipf), exp(chance * log(cast<double>(param(size)))),
                          select(is(Data::below_2_20), chance * 0x1p20, chance * 2001 - 1000)));
      bits = cast<uint64_t>(cast<int64_t>(real));
    });
    return Var<Drawn>{bits, real};
  });
}

/// One kernel makes all the data, so that little has to be compiled.
auto draw(const Device& dev, Data data, int64_t size, int width) {
  const auto both = zip(dev.alloc<uint64_t>(size), dev.alloc<double>(size));
  copy(drawn_lazily(dev, data, size, width), both);
  return both;
}

template <class T>
Var<uint64_t> bits_of(const Var<T>& x) {
  if constexpr (std::same_as<T, Vec3f>) {
    return bits_of(x.x) + 3U * bits_of(x.y) + 7U * bits_of(x.z);
  } else if constexpr (std::integral<T>) {
    return cast<uint64_t>(x);
  } else {
    return cast<uint64_t>(bit_cast<std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>(x));
  }
}

}  // namespace

std::string name_of(Data data) {
  constexpr std::array names{"uniform",        "normal",       "log-normal",  "below-2^20",
                             "around-zero",    "few-distinct", "constant",    "sorted",
                             "reversed",       "sorted-runs",  "zipf",        "morton-cloud",
                             "morton-surface", "with-zeros",   "with-one-nan"};
  return names[static_cast<size_t>(data)];
}

template <class T>
Span<T> make(const Device& dev, Data data, int64_t size, int offset) {
  const Span<T> all = room_for<T>(dev, size, offset);
  copy(transform(draw(dev, data, size, 8 * std::min<int>(sizeof(T), 8)),
                 [](const Var<Drawn>& drawn) -> Var<T> {
                   if constexpr (std::same_as<T, Vec3f>) {
                     return {cast<float>(get<1>(drawn)), cast<float>(get<0>(drawn) & 7U), 1.0F};
                   } else if constexpr (std::integral<T>) {
                     return cast<T>(get<0>(drawn));
                   } else {
                     return cast<T>(get<1>(drawn));
                   }
                 }),
       all);
  return all;
}

template <class T>
void spoil(const Span<T>& out) {
  T pattern;
  std::memset(static_cast<void*>(&pattern), 0x55, sizeof(T));
  fill(out, pattern);
}

template <class T>
Digest exact(const Device& dev, const Span<T>& result) {
  return {.exact = sum(transform(result, iota<uint64_t>(dev, result.size()),
                                 [](const Var<T>& x, const Var<uint64_t>& i) {
                                   return mixed(Var<uint64_t>(bits_of(x) + mixed(i)));
                                 }))};
}

template <class T>
Digest rounded(const Device& dev, const Span<T>& result) {
  if constexpr (std::integral<T>) {
    return exact(dev, result);
  } else {
    return {.rounded = sum(transform(result, iota<uint64_t>(dev, result.size()),
                                     [](const Var<T>& x, const Var<uint64_t>& i) {
                                       const Var<double> weight = cast<double>(mixed(i) >> 60) + 1;
                                       if constexpr (std::same_as<T, Vec3f>) {
                                         return weight * (x.x + x.y + x.z);
                                       } else {
                                         return weight * x;
                                       }
                                     }))};
  }
}

Span<uint32_t> make_below(const Device& dev, Data data, int64_t size, uint32_t limit) {
  const Span<uint32_t> all = make<uint32_t>(dev, data, size);
  copy(transform(all,
                 [&](const Var<uint32_t>& x) {
                   return select(param(data == Data::zipf), x % param(limit),
                                 cast<uint32_t>(cast<uint64_t>(x) * param(limit) >> 32));
                 }),
       all);
  return all;
}

Span<uint32_t> make_runs(const Device& dev, int64_t size, int64_t length) {
  return inclusive_scan(generate(dev, size, [&](const Index& i) {
    // The mixed lengths change between 1 and 2^15 every 2^16 elements.
    const Var<uint64_t> mean = select(param(length) > 0, cast<uint64_t>(param(length)),
                                      uint64_t{1} << (mixed(cast<uint64_t>(i >> 16)) & 15U));
    return cast<uint32_t>(mixed(cast<uint64_t>(i)) % mean == 0U);
  }));
}

#define KNAP_FOR_TYPE(T)                                    \
  template Span<T> make(const Device&, Data, int64_t, int); \
  template void spoil(const Span<T>&);                      \
  template Digest exact(const Device&, const Span<T>&);     \
  template Digest rounded(const Device&, const Span<T>&)
KNAP_FOR_TYPE(uint8_t);
KNAP_FOR_TYPE(uint16_t);
KNAP_FOR_TYPE(int);
KNAP_FOR_TYPE(uint32_t);
KNAP_FOR_TYPE(int64_t);
KNAP_FOR_TYPE(uint64_t);
KNAP_FOR_TYPE(float);
KNAP_FOR_TYPE(double);
KNAP_FOR_TYPE(Vec3f);
#undef KNAP_FOR_TYPE

}  // namespace knap::bench
