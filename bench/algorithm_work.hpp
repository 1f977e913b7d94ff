// knap's side of the rows for whole arrays, on any device. Making one sets up its data, runs it
// once and checks the result; calling it queues the work again.
#pragma once

#include <knap/runs.hpp>

#include <algorithm>

#include "harness.hpp"

namespace knap::bench {

/// SplitMix64, which both the host and a kernel can compute.
template <class Word>
Word mixed(Word x) {
  x = (x + uint64_t{1}) * uint64_t{0x9E3779B97F4A7C15};
  x = (x ^ (x >> 30)) * uint64_t{0xBF58476D1CE4E5B9};
  x = (x ^ (x >> 27)) * uint64_t{0x94D049BB133111EB};
  return x ^ (x >> 31);
}

/// An integer of any bits, or a float from 0 to 1.
template <class T>
T random_element(int64_t i) {
  const uint64_t bits = mixed(static_cast<uint64_t>(i));
  return std::integral<T> ? static_cast<T>(bits)
                          : static_cast<T>(static_cast<float>(bits >> 40) * 0x1p-24F);
}

template <class T>
Buffer<T> random_array(const Device& dev, int64_t size) {
  return evaluate(generate(dev, size, [](const Index& i) {
    const Var<uint64_t> bits = mixed(cast<uint64_t>(i));
    if constexpr (std::integral<T>) {
      return cast<T>(bits);
    } else {
      return cast<T>(cast<float>(bits >> 40) * 0x1p-24F);
    }
  }));
}

template <class T>
using Exact = std::conditional_t<std::integral<T>, T, double>;

template <class T>
bool is_near(T got, Exact<T> wanted) {
  return std::integral<T> ? got == wanted
                          : std::abs(static_cast<double>(got - wanted)) <= 1e-3 * wanted;
}

/// Half of the random elements are below this.
template <class T>
inline constexpr T middle =
    std::integral<T> ? std::numeric_limits<T>::max() / 2 : static_cast<T>(0.5);

template <class T>
struct Reduce {
  Reduce(const Device& device, int64_t size) : dev(device), in(random_array<T>(dev, size)) {
    (*this)();
    Exact<T> wanted = 0;
    for (int64_t i = 0; i < size; ++i) wanted += random_element<T>(i);
    require(is_near(out.read(0), wanted), "reduce");
  }
  void operator()() const { sum(in, out); }

  Device dev;
  Buffer<T> in;
  Buffer<T> out = dev.alloc<T>(1);
};

template <class T>
struct Scan {
  Scan(const Device& device, int64_t size) : dev(device), in(random_array<T>(dev, size)) {
    (*this)();
    Exact<T> wanted = 0;
    int64_t i = 0;
    require(
        std::ranges::all_of(out.download(),
                            [&](T got) { return is_near(got, wanted += random_element<T>(i++)); }),
        "scan");
  }
  void operator()() const { inclusive_scan(in, out); }

  Device dev;
  Buffer<T> in;
  Buffer<T> out = dev.alloc<T>(in.size());
};

template <class T>
struct Filter {
  Filter(const Device& device, int64_t size) : dev(device), in(random_array<T>(dev, size)) {
    (*this)();
    const std::vector<T> got = out.slice(0, count.read(0)).download();
    std::vector<T> wanted(static_cast<size_t>(size));
    size_t kept = 0;
    for (int64_t i = 0; i < size; ++i) {
      wanted[kept] = random_element<T>(i);
      kept += wanted[kept] < middle<T> ? 1 : 0;
    }
    require(std::ranges::equal(got, std::span(wanted).first(kept)), "filter");
  }
  void operator()() const {
    copy(filter(in, [](auto v) { return v < middle<T>; }), out, count);
  }

  Device dev;
  Buffer<T> in;
  Buffer<T> out = dev.alloc<T>(in.size());
  Buffer<int64_t> count = dev.alloc<int64_t>(1);
};

/// Half of the elements repeat the one before.
struct Unique {
  Unique(const Device& device, int64_t size) : dev(device), in(random_array<uint32_t>(dev, size)) {
    copy(transform(in, [](auto v) { return v & 1U; }), in);
    (*this)();
    std::vector<uint32_t> wanted = in.download();
    wanted.erase(std::unique(wanted.begin(), wanted.end()), wanted.end());
    require(out.slice(0, count.read(0)).download() == wanted, "unique");
  }
  void operator()() const { copy(unique(in), out, count); }

  Device dev;
  Buffer<uint32_t> in;
  Buffer<uint32_t> out = dev.alloc<uint32_t>(in.size());
  Buffer<int64_t> count = dev.alloc<int64_t>(1);
};

template <bool IsOneBin>
struct Histogram {
  Histogram(const Device& device, int64_t size)
      : dev(device), in(random_array<uint8_t>(dev, size)) {
    if (IsOneBin) fill(in, 7);
    (*this)();
    std::vector<uint32_t> wanted(256);
    for (const uint8_t each : in.download()) ++wanted[each];
    require(out.download() == wanted, "histogram");
  }
  void operator()() const { histogram(in, 256, out); }

  Device dev;
  Buffer<uint8_t> in;
  Buffer<uint32_t> out = dev.alloc<uint32_t>(256);
};

/// Each value is its key's complement.
template <class T, bool HasValues = false>
struct Sort {
  Sort(const Device& device, int64_t size) : dev(device), in(random_array<T>(dev, size)) {
    prepare();
    (*this)();
    const std::vector<T> got = keys.download();
    uint64_t digest = 0;
    for (int64_t i = 0; i < size; ++i)
      digest += mixed(detail::to_bits(got[i])) - mixed(detail::to_bits(random_element<T>(i)));
    require(digest == 0 && std::ranges::is_sorted(got), "sort");
    if constexpr (HasValues)
      require(std::ranges::equal(got, values.download(), {}, std::bit_not<>{}),
              "the sorted values");
  }
  void prepare() const {
    copy(in, keys);
    if constexpr (HasValues) copy(transform(in, std::bit_not<>{}), values);
    dev.synchronize();
  }
  void operator()() const {
    if constexpr (HasValues) {
      sort_by_key(keys, values);
    } else {
      sort(keys);
    }
  }

  Device dev;
  Buffer<T> in;
  Buffer<T> keys = dev.alloc<T>(in.size());
  Buffer<T> values = dev.alloc<T>(HasValues ? in.size() : 0);
};

struct Pipeline {
  Pipeline(const Device& device, int64_t size) : dev(device), in(random_array<float>(dev, size)) {
    (*this)();
    double wanted = 0;
    for (int64_t i = 0; i < size; ++i) {
      const float y = std::max(2 * random_element<float>(i) - 1, 0.0F);
      wanted += y * y;
    }
    require(is_near(out.read(0), wanted), "pipeline");
  }
  void operator()() const {
    const auto positive =
        filter(transform(in, [](auto x) { return 2 * x - 1; }), [](auto y) { return y > 0; });
    sum(transform(positive, [](auto y) { return y * y; }), out);
  }

  Device dev;
  Buffer<float> in;
  Buffer<float> out = dev.alloc<float>(1);
};

}  // namespace knap::bench
