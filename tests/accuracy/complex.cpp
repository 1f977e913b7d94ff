#include <fmt/format.h>

#include <future>
#include <regex>

#include "accuracy/survey.hpp"
#include "support/complex_errors.hpp"

namespace knap::test {
namespace {

template <class T>
bool survey_complex_of(const Device& dev, const Survey& asked) {
  const std::vector<ComplexCase<T>> cases = complex_cases<T>();
  const auto is_wanted = [&](const ComplexCase<T>& f) {
    return std::regex_search("complex " + f.name, std::regex(asked.filter));
  };
  if (std::ranges::none_of(cases, is_wanted)) return true;
  const auto inputs = complex_inputs<T>(asked.samples, 1);
  const auto results = dev.alloc<std::complex<T>>(cases.size(), inputs.size());
  dev.launch(complex_kernel<T>(asked.mode), Items{inputs.size()}, dev.upload(inputs), results);

  std::vector<std::future<WorstComplexError<T>>> sampled(cases.size());
  for (size_t i = 0; i < cases.size(); ++i) {
    if (!is_wanted(cases[i])) continue;
    sampled[i] = std::async(std::launch::async, [&, i] {
      return worst_error(cases[i], inputs, results.row(i).download(), flushes_denormals<T>(dev));
    });
  }
  bool all_hold = true;
  for (size_t i = 0; i < cases.size(); ++i) {
    if (!sampled[i].valid()) continue;
    const ComplexCase<T>& f = cases[i];
    const WorstComplexError<T> worst = sampled[i].get();
    std::vector<std::string> operands;
    for (const std::complex<T> z : std::span(worst.input).first(f.arity))
      operands.push_back(fmt::format("({}, {})", z.real(), z.imag()));
    all_hold = all_hold && worst.ulps <= f.bound;
    fmt::print("complex {:<9} {:<7} {:<10} {:5.2f} ulp at {}{}\n", f.name,
               sizeof(T) == 4 ? "float" : "double",
               f.measure == Measure::by_part ? "by part" : "by modulus",
               std::ceil(100 * worst.ulps) / 100, fmt::join(operands, ", "),
               worst.ulps <= f.bound ? ""
                                     : fmt::format(": too much, in ({}, {})", worst.result.real(),
                                                   worst.result.imag()));
    std::fflush(stdout);
  }
  return all_hold;
}

}  // namespace

bool survey_complex(const Device& dev, const Survey& asked) {
  const bool floats_hold = survey_complex_of<float>(dev, asked);
  const bool doubles_hold = !dev.target().has_double || survey_complex_of<double>(dev, asked);
  return floats_hold && doubles_hold;
}

}  // namespace knap::test
