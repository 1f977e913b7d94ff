// The Fourier transforms that are timed, on GPUs and on the CPU.
#pragma once

#include <knap/expressions.hpp>
#include <knap/fft.hpp>

#include "harness.hpp"

namespace knap::bench {

struct FourierCase {
  /// A convolution is a transform, a product with one row, and an inverse.
  enum class Kind : uint8_t { complex, real, inverse_real, convolution };

  std::string name() const;
  int64_t points() const;

  /// `pow2`, `smooth`, `prime`, `convolve` or `small`.
  std::string family;
  Kind kind;
  bool is_double;
  int64_t batch;
  std::vector<int> lengths;
};

/// Most have a batch that makes about `elements` in all.
std::vector<FourierCase> fourier_cases(int64_t elements);

/// The arrays of one case, and knap's call on them.
template <class T>
struct FourierWork {
  using Complex = std::complex<T>;
  using Kind = FourierCase::Kind;

  FourierWork(const Device& device, const FourierCase& given) : dev(device), c(given) {
    if (c.kind == Kind::inverse_real) copy(real_fft_of(real), in);
  }

  template <class A>
  auto along_axes(const A& work) const {
    return c.lengths.size() == 1   ? work(Axes{3})
           : c.lengths.size() == 2 ? work(Axes{2, 3})
                                   : work(Axes{1, 2, 3});
  }
  auto real_fft_of(const Buffer<T, 4>& a) const {
    return along_axes([&](auto axes) { return real_fft(a, axes); });
  }

  void operator()() const {
    switch (c.kind) {
      case Kind::complex: copy(along_axes([&](auto axes) { return fft(in, axes); }), out); break;
      case Kind::real: copy(real_fft_of(real), out); break;
      case Kind::inverse_real:
        copy(along_axes([&](auto axes) { return inverse_real_fft(in, c.lengths.back(), axes); }),
             real);
        break;
      case Kind::convolution: copy(inverse_fft(fft(in) * response), out); break;
    }
  }

  /// A peer's inverse does not divide by the length.
  void require_same_result(const FourierWork& peer) const {
    const bool is_inverse = c.kind == Kind::inverse_real || c.kind == Kind::convolution;
    const double scale = is_inverse ? 1 / static_cast<double>(c.points()) : 1;
    const auto compare = [&](const auto& ours, const auto& theirs) {
      const auto a = ours.download(), b = theirs.download();
      double difference = 0, size = 0;
      for (size_t i = 0; i < a.size(); ++i) {
        difference += std::norm(a[i] - b[i] * static_cast<T>(scale));
        size += std::norm(a[i]);
      }
      require(std::sqrt(difference / size) < 30 * std::numeric_limits<T>::epsilon(), c.name());
    };
    c.kind == Kind::inverse_real ? compare(real, peer.real) : compare(out, peer.out);
  }

  template <class Element>
  Buffer<Element, 4> noise(int64_t batch, int64_t last) const {
    const size_t rank = c.lengths.size();
    Buffer<Element, 4> a = dev.alloc<Element>(batch, rank > 2 ? c.lengths[0] : 1,
                                              rank > 1 ? c.lengths[rank - 2] : 1, last);
    copy(generate(dev, a.size(),
                  [](const Index& i) {
                    const auto part = [&](uint32_t odd) {
                      const Var<uint32_t> mixed = cast<uint32_t>(i) * odd;
                      return cast<T>(cast<int>((mixed ^ mixed >> 15) * odd)) *
                             static_cast<T>(0x1p-31);
                    };
                    if constexpr (std::same_as<Element, T>) {
                      return part(0x9E3779B1);
                    } else {
                      return Var<Complex>(part(0x9E3779B1), part(0x85EBCA6B));
                    }
                  }),
         a.reshape(a.size()));
    return a;
  }

  Device dev;
  FourierCase c;
  bool is_real = c.kind == Kind::real || c.kind == Kind::inverse_real;
  int64_t row = is_real ? c.lengths.back() / 2 + 1 : c.lengths.back();
  Buffer<T, 4> real = noise<T>(is_real ? c.batch : 0, c.lengths.back());
  Buffer<Complex, 4> in = noise<Complex>(c.kind == Kind::real ? 0 : c.batch, row);
  Buffer<Complex, 4> out = noise<Complex>(c.kind == Kind::inverse_real ? 0 : c.batch, row);
  Buffer<Complex, 4> response = noise<Complex>(c.kind == Kind::convolution ? 1 : 0, row);
};

}  // namespace knap::bench
