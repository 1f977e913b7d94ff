// Fourier transforms against cuFFT. Through OpenCL and Vulkan, the peer has arrays of its own.
#include <cufftXt.h>

#include <knap/native.hpp>

#include "fourier_work.hpp"

namespace knap::bench {
namespace {

using Kind = FourierCase::Kind;

void check(cufftResult status) {
  require(status == CUFFT_SUCCESS, "cuFFT's status " + std::to_string(status));
}

template <class T>
class Cufft {
 public:
  explicit Cufft(const FourierWork<T>& work) : w_(work) {
    const cufftType type = w_.c.kind == Kind::real           ? (is_double ? CUFFT_D2Z : CUFFT_R2C)
                           : w_.c.kind == Kind::inverse_real ? (is_double ? CUFFT_Z2D : CUFFT_C2R)
                                                             : (is_double ? CUFFT_Z2Z : CUFFT_C2C);
    std::vector<int> lengths = w_.c.lengths;
    check(cufftPlanMany(&plan_, static_cast<int>(lengths.size()), lengths.data(), nullptr, 1, 0,
                        nullptr, 1, 0, type, static_cast<int>(w_.c.batch)));
    check(cufftSetStream(plan_, native::cuda(w_.dev.main_stream())));
  }
  Cufft(const Cufft&) = delete;
  Cufft& operator=(const Cufft&) = delete;
  ~Cufft() { cufftDestroy(plan_); }

  void operator()() const {
    switch (w_.c.kind) {
      case Kind::complex: return run(w_.in, w_.out, CUFFT_FORWARD);
      case Kind::real: return run(w_.real, w_.out, CUFFT_FORWARD);
      case Kind::inverse_real: return run(w_.in, w_.real, CUFFT_INVERSE);
      case Kind::convolution:
        run(w_.in, w_.out, CUFFT_FORWARD);
        w_.out *= w_.response;  // at the speed of memory
        run(w_.out, w_.out, CUFFT_INVERSE);
    }
  }

 private:
  static constexpr bool is_double = std::same_as<T, double>;

  void run(const auto& from, const auto& to, int direction) const {
    check(cufftXtExec(plan_, native::pointer(from), native::pointer(to), direction));
  }

  const FourierWork<T>& w_;
  cufftHandle plan_ = 0;
};

template <class T>
Result beside_cufft(const Device& dev, const FourierCase& c) {
  const Device cuda = Device::open("cuda");
  const FourierWork<T> ours(dev, c), theirs(cuda, c);
  const Cufft<T> peer(theirs);
  ours();
  peer();
  ours.require_same_result(theirs);
  return race(in_a_run(dev, std::cref(ours)), "cuFFT", in_a_run(cuda, std::cref(peer)), 11);
}

}  // namespace

std::vector<Row> fourier_rows() {
  std::vector<Row> rows;
  for (const FourierCase& c : fourier_cases(1 << 24))
    rows.push_back({c.name(), [c](const Device& dev) {
                      return c.is_double ? beside_cufft<double>(dev, c)
                                         : beside_cufft<float>(dev, c);
                    }});
  return rows;
}

}  // namespace knap::bench
