// Fourier transforms on the CPU against FFTW, with a measured plan and as many threads.
#include <fftw3.h>

#include <knap/native.hpp>

#include "fourier_work.hpp"
#include "runtime/memory/memory.hpp"

namespace knap::bench {
namespace {

using Kind = FourierCase::Kind;

/// FFTW has a family of functions for each type.
template <class T>
constexpr auto pick(auto for_float, auto for_double) {
  if constexpr (std::same_as<T, float>) {
    return for_float;
  } else {
    return for_double;
  }
}
#define KNAP_FFTW(name) pick<T>(fftwf_##name, fftw_##name)

template <class T>
std::function<void()> planned(const FourierWork<T>& w, Kind kind,
                              const Buffer<std::complex<T>, 4>& from, int sign) {
  const auto rank = static_cast<int>(w.c.lengths.size()), batch = static_cast<int>(w.c.batch);
  const auto points = static_cast<int>(w.c.points()),
             spectrum = static_cast<int>(points / w.c.lengths.back() * w.row);
  const int* lengths = w.c.lengths.data();
  const auto complex = [](const auto& a) { return reinterpret_cast<T(*)[2]>(native::pointer(a)); };
  KNAP_FFTW(init_threads)();
  KNAP_FFTW(plan_with_nthreads)(detail::host_threads(w.dev.knap_state()));
  const std::shared_ptr plan(
      std::unique_ptr<std::remove_pointer_t<decltype(pick<T>(fftwf_plan{}, fftw_plan{}))>,
                      decltype(KNAP_FFTW(destroy_plan))>(
          kind == Kind::real ? KNAP_FFTW(plan_many_dft_r2c)(
                                   rank, lengths, batch, native::pointer(w.real), nullptr, 1,
                                   points, complex(w.out), nullptr, 1, spectrum, FFTW_MEASURE)
          : kind == Kind::inverse_real
              ? KNAP_FFTW(plan_many_dft_c2r)(rank, lengths, batch, complex(from), nullptr, 1,
                                             spectrum, native::pointer(w.real), nullptr, 1, points,
                                             FFTW_MEASURE)
              : KNAP_FFTW(plan_many_dft)(rank, lengths, batch, complex(from), nullptr, 1, points,
                                         complex(w.out), nullptr, 1, points, sign, FFTW_MEASURE),
          KNAP_FFTW(destroy_plan)));
  return [plan] { KNAP_FFTW(execute)(plan.get()); };
}

template <class T>
Result beside_fftw(const Device& dev, const FourierCase& c) {
  const FourierWork<T> ours(dev, c), theirs(dev, c);
  std::function<void()> peer = planned(theirs, c.kind, theirs.in, FFTW_FORWARD);
  if (c.kind == Kind::convolution) {
    peer = [&, forward = peer, back = planned(theirs, c.kind, theirs.out, FFTW_BACKWARD)] {
      forward();
      theirs.out *= theirs.response;
      back();
    };
  }
  // Planning has overwritten the arrays.
  copy(ours.in, theirs.in);
  copy(ours.real, theirs.real);
  ours();
  peer();
  ours.require_same_result(theirs);
  return race_on_cpu(on_host(std::cref(ours)), "FFTW", on_host(peer), 9);
}

}  // namespace

std::vector<Row> cpu_fourier_rows() {
  std::vector<Row> rows;
  for (const FourierCase& c : fourier_cases(1 << 21)) {
    // FFTW takes minutes to measure a longer one, and waking the threads would hide a small one.
    if (c.lengths.back() > 1 << 20 || c.family == "small") continue;
    rows.push_back({c.name(), [c](const Device& dev) {
                      return c.is_double ? beside_fftw<double>(dev, c) : beside_fftw<float>(dev, c);
                    }});
  }
  return rows;
}

}  // namespace knap::bench
