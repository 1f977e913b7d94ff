// Searches, merges, set operations, partitions and shuffles.
#include "sweep/families.hpp"

namespace knap::bench {
namespace {

using nvcc::Ordered;
using nvcc::SetOperation;

template <class T>
auto order_for() {
  if constexpr (std::same_as<T, Vec3f>) {
    return [](const auto& a, const auto& b) { return a.x < b.x; };
  } else {
    return std::less<>{};
  }
}

template <class T>
Span<T> sorted(const Span<T>& keys) {
  sort(keys, order_for<T>());
  return keys;
}

/// Two sorted arrays, of which the first has the given share of the elements.
template <class T>
std::pair<Span<T>, Span<T>> two_sorted(const Device& dev, Data data, int64_t size, double share) {
  const Span<T> all = make<T>(dev, data, size);
  const auto middle = static_cast<int64_t>(static_cast<double>(size) * share);
  return {sorted(all.slice(0, middle)), sorted(all.slice(middle, size))};
}

template <class T>
void add_bounds(Cases& cases, const std::string& what, std::span<const int64_t> sizes,
                int64_t per_value, bool are_sorted) {
  cases.add("lower_bound", name_of<T>() + " " + what, sizes,
            [=](const Device& dev, int64_t size) -> Work {
              const Span<T> all = make<T>(dev, Data::uniform, size + size / per_value);
              const Span<T> keys = sorted(all.slice(0, size));
              const Span<T> values = all.slice(size, all.size());
              if (are_sorted) sorted(values);
              const Span<int64_t> out = room_for<int64_t>(dev, values.size());
              return {[=] { lower_bound(keys, values, order_for<T>(), out); },
                      [=] { return exact(dev, out); }, peer_of<Ordered, T>([=](auto cub) {
                        return cub.lower_bound(pointer(keys), size, pointer(values), values.size(),
                                               pointer(out));
                      }),
                      [=] { spoil(out); }};
            });
}

template <class T>
void add_find(Cases& cases, const std::string& where, std::span<const int64_t> sizes,
              double share) {
  cases.add("find_if", name_of<T>() + " " + where, sizes,
            [=](const Device& dev, int64_t size) -> Work {
              const Span<T> in = dev.zeros<T>(size);
              if (share < 1) in.write(static_cast<int64_t>(static_cast<double>(size) * share), 1);
              const Span<int64_t> out = room_for<int64_t>(dev, 1);
              return {[=] { find_if(in, [](auto v) { return v == 1; }, out); },
                      [=] { return exact(dev, out); }, peer_of<Ordered, T>([=](auto cub) {
                        return cub.find_equal(pointer(in), size, 1, pointer(out));
                      }),
                      [=] { spoil(out); }};
            });
}

template <class T>
void add_tests(Cases& cases) {
  for (const bool compares : {true, false}) {
    cases.add(
        compares ? "equal" : "is_sorted", name_of<T>(), sizes_for<T>(),
        [=](const Device& dev, int64_t size) -> Work {
          const Span<T> a = make<T>(dev, Data::sorted, size), b = evaluate(a);
          const auto answer = std::make_shared<bool>();
          return {[=] { *answer = compares ? equal(a, b) : is_sorted(a); },
                  [=] { return Digest{*answer}; }, peer_of<Ordered, T>([=](auto cub) {
                    return compares ? cub.equal(pointer(a), pointer(b), size, *answer)
                                    : cub.is_sorted(pointer(a), size, *answer);
                  }),
                  [=] { *answer = false; }};
        },
        "Thrust");
  }
}

template <class T>
void add_merge(Cases& cases, Data data, std::span<const int64_t> sizes, double share = 0.5) {
  const std::string what = name_of<T>() + " " + name_of(data) + (share == 0.5 ? "" : " lopsided");
  cases.add("merge", what, sizes, [=](const Device& dev, int64_t size) -> Work {
    const auto both = two_sorted<T>(dev, data, size, share);
    const Span<T> a = both.first, b = both.second, out = room_for<T>(dev, size);
    return {[=] { merge(a, b, order_for<T>(), out); }, [=] { return exact(dev, out); },
            peer_of<Ordered, T>([=](auto cub) {
              return cub.merge(pointer(a), a.size(), pointer(b), b.size(), pointer(out));
            }),
            [=] { spoil(out); }};
  });
  if (data != Data::uniform || share != 0.5) return;
  cases.add("merge_by_key", what, sizes, [=](const Device& dev, int64_t size) -> Work {
    const auto both = two_sorted<T>(dev, data, size, share);
    const Span<T> a = both.first, b = both.second, out = room_for<T>(dev, size);
    const Span<uint32_t> numbers = evaluate(iota<uint32_t>(dev, size)),
                         moved = room_for<uint32_t>(dev, size);
    const Span<uint32_t> of_a = numbers.slice(0, a.size()), of_b = numbers.slice(a.size(), size);
    return {[=] { merge_by_key(a, of_a, b, of_b, order_for<T>(), zip(out, moved)); },
            [=] { return exact(dev, out) + exact(dev, moved); }, peer_of<Ordered, T>([=](auto cub) {
              return cub.merge_pairs(pointer(a), pointer(of_a), a.size(), pointer(b), pointer(of_b),
                                     b.size(), pointer(out), pointer(moved));
            }),
            [=] { spoil(moved); }};
  });
}

template <class T>
void add_set(Cases& cases, SetOperation which, Data data, std::span<const int64_t> sizes) {
  constexpr std::array names{"union", "intersection", "difference", "symmetric"};
  cases.add(
      "set_operations",
      name_of<T>() + " " + names[static_cast<size_t>(which)] + " " + name_of(data), sizes,
      [=](const Device& dev, int64_t size) -> Work {
        const auto both = two_sorted<T>(dev, data, size, 0.5);
        const Span<T> a = both.first, b = both.second, out = room_for<T>(dev, size);
        const auto count = std::make_shared<int64_t>();
        const auto order = order_for<T>();
        return {[=] {
                  *count = which == SetOperation::either ? set_union(a, b, order, out)
                           : which == SetOperation::both ? set_intersection(a, b, order, out)
                           : which == SetOperation::only_first
                               ? set_difference(a, b, order, out)
                               : set_symmetric_difference(a, b, order, out);
                },
                [=] { return exact(dev, out.slice(0, *count)); },
                peer_of<Ordered, T>([=](auto cub) {
                  return cub.set_operation(which, pointer(a), a.size(), pointer(b), b.size(),
                                           pointer(out), *count);
                }),
                [=] { spoil(out); }};
      },
      "Thrust");
}

template <class T>
void add_reorders(Cases& cases) {
  cases.add(
      "partition", name_of<T>(), sizes_for<T>(), [=](const Device& dev, int64_t size) -> Work {
        const Span<T> in = make<T>(dev, Data::uniform, size), out = room_for<T>(dev, size);
        const Span<int64_t> count = room_for<int64_t>(dev, 1);
        const T limit = sorted(Span<T>(evaluate(in.slice(0, 999)))).read(499);
        return {
            [=] {
              partition(in, [&](auto v) { return order_for<T>()(v, param(limit)); }, out, count);
            },
            [=] { return exact(dev, out) + exact(dev, count); }, peer_of<Ordered, T>([=](auto cub) {
              return cub.partition_below(std::bit_cast<Peer<T>>(limit), pointer(in), pointer(out),
                                         pointer(count), size);
            }),
            [=] { spoil(out); }};
      });
  if constexpr (std::integral<T>) {
    cases.add(
        "shuffle", name_of<T>(), sizes_for<T>(),
        [=](const Device& dev, int64_t size) -> Work {
          const Span<T> in = make<T>(dev, Data::uniform, size), out = room_for<T>(dev, size);
          return {[=] { shuffle(in, 1, out); }, [=] { return exact(dev, sorted(out)); },
                  peer_of<Ordered, T>(
                      [=](auto cub) { return cub.shuffle(pointer(in), pointer(out), size); }),
                  [=] { spoil(out); }};
        },
        "Thrust");
  }
}

}  // namespace

void add_search_cases(Cases& cases) {
  using enum Data;
  each_type<uint8_t, uint32_t, float, uint64_t, Vec3f>([&]<class T>(T) {
    add_bounds<T>(cases, "random", sizes_for<T>(), 1, false);
    add_merge<T>(cases, uniform, sizes_for<T>());
    add_set<T>(cases, SetOperation::either, uniform, sizes_for<T>());
    add_reorders<T>(cases);
  });
  add_bounds<uint32_t>(cases, "sorted", two_sizes, 1, true);
  add_bounds<uint32_t>(cases, "few", two_sizes, 1000, false);
  each_type<uint8_t, uint32_t, uint64_t>([&]<class T>(T) {
    add_find<T>(cases, "nowhere", sizes_for<T>(), 1);
    add_tests<T>(cases);
  });
  add_find<uint32_t>(cases, "midway", two_sizes, 0.5);
  add_find<uint32_t>(cases, "early", two_sizes, 0.001);
  for (const Data data : {few_distinct, Data::sorted}) add_merge<uint32_t>(cases, data, two_sizes);
  add_merge<uint32_t>(cases, uniform, two_sizes, 0.01);
  for (const SetOperation which :
       {SetOperation::both, SetOperation::only_first, SetOperation::only_one}) {
    for (const Data data : {uniform, below_2_20}) add_set<uint32_t>(cases, which, data, two_sizes);
  }
}

}  // namespace knap::bench
