// Compares the rounding errors of knap's transforms with FFTW's. Both are measured against FFTW in
// `long double`, as the norm of the error over the norm of the result.
#include <fftw3.h>
#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include <atomic>
#include <mutex>
#include <thread>

#include <regex>
#include "platform/threads.hpp"
#include "support/fourier.hpp"
#include "support/test_devices.hpp"

namespace knap::test {
namespace {

enum class Call : uint8_t { fft, inverse_fft, real_fft, inverse_real_fft };
constexpr std::array call_names{"fft", "inverse_fft", "real_fft", "inverse_real_fft"};

template <class T>
constexpr auto pick(auto for_float, auto for_double, auto for_long) {
  return std::get<std::same_as<T, float>    ? 0
                  : std::same_as<T, double> ? 1
                                            : 2>(std::tuple(for_float, for_double, for_long));
}
#define KNAP_FFTW(name) pick<T>(fftwf_##name, fftw_##name, fftwl_##name)

std::mutex planner;

/// The rows of `given`, transformed in `T`. An inverse is then scaled, as knap's is.
template <class T>
HostGrid by_fftw(Call call, const HostGrid& given, int n) {
  const auto rows = static_cast<int>(given.shape[0]);
  const int half = n / 2 + 1, kept = call == Call::real_fft ? half : n;
  std::vector<std::complex<T>> in(given.values.begin(), given.values.end()),
      out(size_t{1} * rows * kept);
  std::vector<T> real(size_t{1} * rows * n);
  if (call == Call::real_fft)
    std::ranges::transform(in, real.begin(), [](auto z) { return z.real(); });
  auto *from = reinterpret_cast<T(*)[2]>(in.data()), *to = reinterpret_cast<T(*)[2]>(out.data());
  std::unique_lock lock(planner);
  const auto plan =
      call == Call::real_fft ? KNAP_FFTW(plan_many_dft_r2c)(1, &n, rows, real.data(), nullptr, 1, n,
                                                            to, nullptr, 1, half, FFTW_ESTIMATE)
      : call == Call::inverse_real_fft
          ? KNAP_FFTW(plan_many_dft_c2r)(1, &n, rows, from, nullptr, 1, half, real.data(), nullptr,
                                         1, n, FFTW_ESTIMATE)
          : KNAP_FFTW(plan_many_dft)(1, &n, rows, from, nullptr, 1, n, to, nullptr, 1, n,
                                     call == Call::fft ? FFTW_FORWARD : FFTW_BACKWARD,
                                     FFTW_ESTIMATE);
  lock.unlock();
  KNAP_FFTW(execute)(plan);
  lock.lock();
  KNAP_FFTW(destroy_plan)(plan);
  lock.unlock();
  if (call == Call::inverse_real_fft) out.assign(real.begin(), real.end());
  if (call == Call::inverse_fft || call == Call::inverse_real_fft) {
    for (std::complex<T>& each : out) each *= 1 / static_cast<T>(n);
  }
  return {{rows, kept}, {out.begin(), out.end()}};
}

struct Errors {
  double ratio() const { return ours == 0 ? 0 : ours / fftw; }

  int length;
  double ours, fftw;
};

template <class T>
Errors measure(const Device& dev, Call call, int n, Math math) {
  const int64_t rows = std::max(2048 / n, 1);
  const auto noise = [&]<class Element>(Element, int64_t length) {
    std::vector<Element> values = random_signal<Element>(rows * length, n);
    // The sums of evenly spaced numbers would be exact.
    for (Element& each : values) each *= std::abs(each) / 3 + 1;
    return dev.upload(values).reshape(rows, length);
  };
  const auto compare = [&](const auto& in, const auto& result) {
    const HostGrid given = grid_of(in), exact = by_fftw<long double>(call, given, n);
    return Errors{n, relative_error(grid_of(evaluate(result, math)), exact),
                  relative_error(by_fftw<T>(call, given, n), exact)};
  };
  if (call == Call::real_fft) {
    const auto in = noise(T{}, n);
    return compare(in, real_fft(in));
  }
  const auto in = noise(std::complex<T>{}, call == Call::inverse_real_fft ? n / 2 + 1 : n);
  if (call == Call::inverse_real_fft) return compare(in, inverse_real_fft(in, n));
  return compare(in, call == Call::fft ? fft(in) : inverse_fft(in));
}

/// Prints the median and the worst, and returns whether all are within twice FFTW's.
bool report(const std::string& name, std::vector<Errors> all) {
  std::ranges::sort(all, {}, &Errors::ratio);
  fmt::print("{:<24} {:>5} lengths, median {:.2f}, largest error {:.2g}, worst", name, all.size(),
             all[all.size() / 2].ratio(), std::ranges::max(all, {}, &Errors::ours).ours);
  for (const Errors& each : all | std::views::reverse | std::views::take(4))
    fmt::print(" {:.2f} at {}", each.ratio(), each.length);
  fmt::print("\n");
  std::fflush(stdout);
  return std::ranges::all_of(all, [](const Errors& each) { return each.ratio() <= 2; });
}

struct Survey {
  std::string device = "cpu";
  std::string filter;
  int every = 1024;
  int longest = 1 << 24;
  unsigned jobs = std::thread::hardware_concurrency();
  bool is_reproducible = false;

  bool run() const {
    const Device dev = open_test_device(device);
    std::vector<int> lengths;
    for (const int n :
         {1 << 24, 14'348'907, 10'000'000, 4'194'301, 1 << 22, 1 << 20, 1'000'003, 823'543,
          510'510, 1 << 18,    100'000,    65'537,    65'536,  44'100,  37'888,    32'768,
          29'791,  16'384,     10'007,     8192,      4099,    4096,    2197,      2048}) {
      if (n <= longest) lengths.push_back(n);
    }
    for (int n = every; n > 0; --n) lengths.push_back(n);
    const Math math = is_reproducible ? Math::reproducible : Math::precise;
    bool is_good = true;
    for (int kind = 0; kind < 8; ++kind) {
      const std::string name =
          fmt::format("{} {}", kind < 4 ? "float" : "double", call_names[kind % 4]);
      if (!std::regex_search(name, std::regex(filter))) continue;
      std::vector<Errors> all(lengths.size());
      std::atomic<size_t> next = 0;
      const auto work = [&] {
        for (size_t i = next++; i < lengths.size(); i = next++)
          all[i] = (kind < 4 ? measure<float> : measure<double>)(dev, static_cast<Call>(kind % 4),
                                                                 lengths[i], math);
      };
      platform::run_on_all_cores(std::vector<std::function<void()>>(jobs, work));
      is_good = report(name, all) && is_good;
    }
    return is_good;
  }
};

}  // namespace
}  // namespace knap::test

int main(int argc, char** argv) try {
  CLI::App app("Fails if a transform's error is over twice FFTW's.");
  knap::test::Survey survey;
  app.add_option("--device", survey.device, "Such as cuda or cpu");
  app.add_option("--filter", survey.filter,
                 "Only the calls that match, such as \"float real_fft\"");
  app.add_option("--every", survey.every, "Every length up to this one")
      ->check(CLI::Range(1, 1 << 16));
  app.add_option("--longest", survey.longest, "A sample of lengths up to this one");
  app.add_option("--jobs", survey.jobs, "How many threads measure")->check(CLI::PositiveNumber);
  app.add_flag("--reproducible", survey.is_reproducible, "In Math::reproducible");
  CLI11_PARSE(app, argc, argv);
  return survey.run() ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "fourier_accuracy: %s\n", error.what());
  return 1;
}
