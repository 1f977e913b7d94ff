// The array calls on a tape.
#include <knap/all.hpp>

#include "gradients/tapes.hpp"

namespace knap::test {
namespace {

using X = const Doubles&;

const auto product = [](auto a, auto b) { return a + b + a * b; };
const auto is_positive = [](auto v) { return v > 0; };

TEST_P(Conformance, ChainsOfArraysHaveGradients) {
  const Buffer<int> indices = dev.upload(random_ints(90, 0, 59));
  expect_tape_agrees(dev, 60, [&](X x) {
    return flattened(concat(gather(x * x, indices), interleave(x, reverse(x))));
  });
  expect_tape_agrees(dev, 60, [&](X x) {
    return flattened(transform(x, [&](auto v) { return v * x[3] * param(2.0); }));
  });
  expect_tape_agrees(dev, 60 * 40, [&](X x) {
    return flattened(x.reshape(60, 40).transposed() * x.slice(0, 60));
  });
  expect_tape_agrees(dev, 60, [&](X x) {
    return flattened(
        scatter(x * x, transform(iota<int>(dev, 60), [](auto i) { return i * 7 % 61; })));
  });
  expect_tape_agrees(dev, 60, [&](X x) {
    copy(reverse(x) * x, x);
    fill(x.slice(4, 9), 1.0);
    for_each(iota<int>(dev, 30), [&](auto i) { x[2 * i] *= x[2 * i + 1]; });
    return x.slice(0, x.size());
  });
}

TEST_P(Conformance, ReductionsHaveGradients) {
  expect_tape_agrees(dev, 1000, [&](X x) {
    Doubles out = evaluate(slice(x, 0, 5));
    sum(filter(x * x, [](auto v) { return v < 0.5; }), out.slice(0, 1));
    maximum(x, out.slice(1, 2));
    reduce(slice(x, 0, 37), 0.5, product, out.slice(2, 3));
    sum(iota<double>(dev, 3), out.slice(3, 4));
    minimum(filter(x, is_positive), out.slice(4, 5));
    return out;
  });
  expect_tape_agrees(dev, 6 * 5 * 41, [&](X x) {
    const auto a = x.reshape(6, 5, 41);
    return flattened(concat(sum(a * a, Axes{0, 2}), sum(a, Axes{0}), sum(a, Axes{-1}),
                            maximum(a, Axes{1}), reduce(a, 0.0, product, Axes{0, 1})));
  });
  const Buffer<int> keys = dev.upload(random_ints(70, -1, 2)),
                    offsets = dev.upload(std::vector{2, 2, 3, 40, 68});
  expect_tape_agrees(dev, 70, [&](X x) {
    return flattened(concat(histogram(keys, x * x, 2), reduce_by_key(keys, x).second,
                            group_by(keys, x, product).second,
                            reduce_rows(segments(x * x, offsets), 1.0, std::plus<>{}),
                            reduce_rows(segments(x, offsets), 1.0, product)));
  });
}

TEST_P(Conformance, ScansHaveGradients) {
  expect_tape_agrees(dev, 70, [&](X x) {
    inclusive_scan(x.slice(0, 9), x.slice(0, 9));
    return flattened(concat(exclusive_scan(x * x, 1.0), inclusive_scan(x / 8, product),
                            exclusive_scan(x / 8, 0.5, product)));
  });
  const Buffer<int> keys = dev.upload(random_ints(66, 0, 1)),
                    offsets = dev.upload(std::vector{0, 0, 3, 66});
  expect_tape_agrees(dev, 66, [&](X x) {
    const auto a = x.reshape(2, 11, 3);
    return flattened(concat(inclusive_scan(a, Axes{1}), exclusive_scan(a, 0.5, Axes{1}, product),
                            inclusive_scan_by_key(keys, x),
                            exclusive_scan(segments(x, offsets), 1.0), adjacent_difference(x * x)));
  });
}

TEST_P(Conformance, CallsThatMoveElementsHaveGradients) {
  const Buffer<int> counts = dev.upload(random_ints(50, 0, 3));
  expect_tape_agrees(dev, 50, [&](X x) {
    return flattened(concat(evaluate(filter(x * x * x, is_positive)),
                            partition(x, is_positive).first, expand(x, counts), shuffle(x, 5),
                            top_k(x.reshape(5, 10), 3).first, gather(x, argsort(x)),
                            unique_by_key(counts, x).second));
  });
  expect_tape_agrees(dev, 50, [&](X x) {
    const Doubles y = evaluate(x * x);
    sort_by_key(x, y);
    sort(y.reshape(5, 10), Axes{0}, descending);
    const Span<double> a = x.slice(0, 50, 2), b = x.slice(1, 50, 4);
    return flattened(concat(y * x.slice(argmax(y), argmax(y) + 1), merge(a, b),
                            merge_by_key(a, a * a, b, b * 2).second, set_union(x, b),
                            set_difference(x, b)));
  });
}

TEST_P(Conformance, MatrixProductsHaveGradients) {
  expect_tape_agrees(dev, 3 * 20 * 36, [&](X x) {
    const auto batch = x.reshape(3, 20, 36);
    const auto weights = x.slice(0, 36 * 18).reshape(36, 18);
    const Span<double> vector = x.slice(5, 41);
    return flattened(concat(evaluate(max(matmul(batch, weights * weights) + x.slice(0, 18), 0)),
                            evaluate(matmul(batch, vector)), evaluate(matmul(vector, weights)),
                            evaluate(matmul(vector, vector))));
  });
}

TEST_P(Conformance, AttentionHasAGradient) {
  for (const auto& [queries, keys] : {std::pair(5, 7), {7, 5}}) {
    expect_tape_agrees(dev, 2 * 4 * 7 * 8, [&, queries = queries, keys = keys](X x) {
      const auto part = [&](int first, int heads, int length, int width) {
        return x.slice(first, first + 2 * heads * length * width).reshape(2, heads, length, width);
      };
      const auto q = part(0, 4, queries, 8), k = part(100, 2, keys, 8), v = part(200, 2, keys, 3);
      return flattened(attention(q, k, v, {.causal = true}) + attention(q, k, v, {.scale = -0.5}));
    });
  }
}

template <class A>
auto parts_of(const A& spectrum) {
  return flattened(transform(spectrum, [](auto z) { return real(z) + 3 * imag(z); }));
}

TEST_P(Conformance, FourierTransformsHaveGradients) {
  for (const int length : {6, 5}) {
    expect_tape_agrees(dev, 8 * length, [&](X x) {
      const auto points = x.reshape(8, length);
      const auto z = x.as<std::complex<double>>().reshape(4, length);
      return flattened(
          concat(parts_of(fft(points, Axes{1})), parts_of(inverse_fft(z, Axes{0, 1})),
                 parts_of(real_fft(points, Axes{0, 1})),
                 flattened(inverse_real_fft(z, 2 * length - 1 - length % 2, Axes{0, 1})),
                 parts_of(inverse_fft(fft(z, Axes{1}) * z, Axes{1}))));
    });
  }
}

TEST_P(Conformance, ConvolutionsHaveGradients) {
  for (const Convolution part :
       {Convolution::full, Convolution::same, Convolution::valid, Convolution::circular}) {
    expect_tape_agrees(dev, 40, [&](X x) {
      const auto z = x.as<std::complex<double>>();
      return flattened(concat(flattened(convolve(x.reshape(5, 8), x.slice(0, 4), Axes{1}, part)),
                              parts_of(correlate(z.slice(0, 8), z.slice(9, 13), Axes{0}, part)),
                              parts_of(correlate(z.slice(0, 8), x.slice(9, 13), Axes{0}, part))));
    });
  }
}

TEST_P(Conformance, ProductsOfHalvesHaveGradients) {
  const auto ones = [&]<class T>(T) {
    const auto a = evaluate(cast<T>(iota<int>(dev, 32 * 48) % 3)).reshape(32, 48),
               b = evaluate(cast<T>(iota<int>(dev, 48 * 16) % 2)).reshape(48, 16);
    const Buffer<float> loss = dev.zeros<float>(1);
    const Tape tape(dev, {a, b}, [&] { sum(matmul(a, b), loss); });
    const auto [of_a, of_b] = tape.gradient(loss, std::tie(a, b));
    EXPECT_EQ(cast<float>(of_a).download(), std::vector(32 * 48, 8.0F));
    EXPECT_EQ(cast<float>(of_b).download(),
              tabulate<float>(48 * 16, [](int i) { return i / 16 % 3 * 32; }));
  };
  ones(float16());
  ones(bfloat16());
}

}  // namespace
}  // namespace knap::test
