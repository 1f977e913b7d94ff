// The functions that the tests call.
#include <knap/all.hpp>
#include <knap/python.hpp>
#include <latch>

using namespace knap;
using namespace nanobind::literals;

struct Mixed {
  float weight;
  int count;
};
KNAP_STRUCT(Mixed, weight, count);

NB_MODULE(bindings, m) {
#include "listings/python_def.cpp.inc"
  python::def(m, "unnamed", [](int, const Span<const double>& x) { return sum(x); });
  python::def(
      m, "tail", [](const Span<float>& x, int first) { return x.slice(first, x.size()); }, "x"_a,
      "first"_a);  // the slice
  python::def(m, "vectors", [](const Span<const Vec3f>& x, Vec3f by) {
    return std::pair(evaluate(x * by), sum(x));
  });
  python::def(m, "traces", [](const Span<const Mat2f>& x) {
    return evaluate(transform(x, [](auto a) { return a(0, 0) + a(1, 1); }));
  });
  python::def(m, "mixed", [](const Span<const Mixed>&) {});
  python::def(m, "counting", [](const Device& dev, int n) { return evaluate(iota<int>(dev, n)); });
  python::def(m, "stream", [](const Device& dev, const Span<const float>&) {
    return std::bit_cast<uintptr_t>(native::cuda(dev.main_stream()));
  });
  python::def(m, "meet", [](const Span<const float>&) {
    static std::latch both(2);
    both.arrive_and_wait();
  });
  python::def(m, "scale", [](const Span<const double>& by, Span<double> x) { x *= by * x; });
  python::def(m, "chained", [](const Span<const double>& a, const Span<const double>& b) {
    Buffer<double> product = evaluate(a * b);
    Buffer<double> square = evaluate(product * product);
    return std::tuple(std::move(product), std::move(square), argsort(a));
  });
  python::def(m, "leaky", [](const Span<const double>& x) { return evaluate(x * sum(x)); });
  m.def("overloaded", [](const Span<const float>& x) { return evaluate(x + 1); });
  m.def("overloaded", [](const Span<const double>& x) { return evaluate(x + 2); });
}
