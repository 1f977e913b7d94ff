#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <future>
#include <regex>

#include "accuracy/survey.hpp"
#include "support/math_errors.hpp"
#include "support/test_devices.hpp"

namespace knap::test {
namespace {

/// `ulps_between`, on the device.
Var<double> symbolic_ulps(const Var<float>& got, const Var<double>& wanted,
                          const Var<double>& min_binade) {
  constexpr double beyond = 0x1p128;
  const Var<double> capped = clamp(wanted, -beyond, beyond);
  const Var<double> binade = bit_cast<double>(bit_cast<int64_t>(capped) & int64_t{0x7FF} << 52);
  const Var<double> ulp = clamp(binade, min_binade, 0x1p127) * 0x1p-23;
  const Var<bool> must_be_exact = wanted == 0 || !isfinite(wanted) || isnan(got);
  const Var<bool> is_exact =
      (isnan(got) && isnan(wanted)) || (got == wanted && signbit(got) == signbit(wanted));
  return select(must_be_exact, select(is_exact, 0.0, double{INFINITY}),
                abs(clamp(cast<double>(got), -beyond, beyond) - capped) / ulp);
}

/// The reference is the `double` function of the device's own C library, since the host would take
/// too long. The host then measures the worst input again.
WorstError<float> worst_of_every_float(const Device& dev, const MathCase<float>& f, Math mode) {
  constexpr int64_t batch = 1 << 26;
  const std::string reference = f.name == "rsqrt" ? "1 / sqrt({})" : f.name + "({})";
  const Buffer<double> errors = dev.alloc<double>(batch);
  double worst = -1;
  float input = 0;
  for (int64_t first = 0; first < int64_t{1} << 32; first += batch) {
    const auto error_at = [&](const Index& i) {
      const Var<float> x = bit_cast<float>(cast<uint32_t>(i + param(first)));
      const Var<double> min_binade =
          select(x < -2, f.has_absolute_error(-3, 0) ? 1 : 0x1p-126, 0x1p-126);
      return symbolic_ulps(f.symbolic(x, x), raw<double>(reference, cast<double>(x)), min_binade);
    };
    copy(generate(dev, batch, error_at), errors, mode);
    const int64_t at = argmax(errors);
    if (errors.read(at) <= worst) continue;
    worst = errors.read(at);
    input = std::bit_cast<float>(static_cast<uint32_t>(first + at));
  }
  const auto result =
      transform(dev.upload({input}), [&](const Var<float>& x) { return f.symbolic(x, x); });
  const double again = f.ulps(input, evaluate(result, mode).read(0), f.exact(input, 0));
  return {std::max(worst, again), {input, 0}};
}

template <class T>
bool survey(const Device& dev, const Survey& asked) {
  const std::vector<MathCase<T>> cases = math_cases<T>();
  const auto inputs = math_inputs<T>(asked.samples, 1);
  const auto results = dev.alloc<T>(cases.size(), inputs.size());
  dev.launch(math_kernel<T>(asked.mode), Items{inputs.size()}, dev.upload(inputs), results);

  std::vector<std::future<WorstError<T>>> sampled(cases.size());
  for (size_t i = 0; i < cases.size(); ++i) {
    if (!std::regex_search(cases[i].name, std::regex(asked.filter))) continue;
    sampled[i] = std::async(std::launch::async, [&, i] {
      return worst_error(cases[i], inputs, results.row(i).download(), flushes_denormals<T>(dev));
    });
  }
  bool all_hold = true;
  for (size_t i = 0; i < cases.size(); ++i) {
    if (!sampled[i].valid()) continue;
    const MathCase<T>& f = cases[i];
    WorstError<T> worst = sampled[i].get();
    const bool tries_all = sizeof(T) == 4 && asked.tries_every_float && f.arity == 1;
    if constexpr (sizeof(T) == 4) {
      if (tries_all) worst = worst_of_every_float(dev, f, asked.mode);
    }
    all_hold = all_hold && worst.ulps <= f.bound();
    fmt::print("{:<9} {:<7} {:<8} {:5.2f} ulp at {}{}\n", f.name,
               sizeof(T) == 4 ? "float" : "double", tries_all ? "all" : "sampled",
               std::ceil(100 * worst.ulps) / 100,
               fmt::join(std::span(worst.input).first(f.arity), ", "),
               worst.ulps <= f.bound() ? "" : ": too much");
    std::fflush(stdout);
  }
  return all_hold;
}

}  // namespace
}  // namespace knap::test

int main(int argc, char** argv) try {
  using namespace knap;
  CLI::App app(
      "Finds the largest error of each math function, and fails if one is over its bound.");
  test::Survey asked;
  std::string name;
  app.add_option("--device", name, "Such as cuda or cpu; the best one by default");
  app.add_option("--filter", asked.filter, "Only the functions that match this regular expression");
  app.add_option("--samples", asked.samples, "How many random inputs")
      ->check(CLI::Range(0, 50'000'000));
  app.add_flag("--every-float", asked.tries_every_float,
               "All 2^32 inputs of the functions of one float; not on Vulkan");
  app.add_flag_callback(
      "--reproducible", [&] { asked.mode = Math::reproducible; },
      "In that mode, and not in Math::precise");
  CLI11_PARSE(app, argc, argv);
  const Device dev = name.empty() ? Device::open() : test::open_test_device(name);
  fmt::print("{} ({})\n", dev.name(), dev.description());
  const bool floats_hold = test::survey<float>(dev, asked);
  const bool doubles_hold = !dev.target().has_double || test::survey<double>(dev, asked);
  const bool complex_hold = test::survey_complex(dev, asked);
  return floats_hold && doubles_hold && complex_hold ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "accuracy: %s\n", error.what());
  return 2;
}
