// `workgroup::fft`. A user's kernel has no argument for the tables, so they are constants in it.
#include "knap/detail/fft.hpp"
#include "knap/table.hpp"
#include "library/fft/pass.hpp"
#include "library/group/kernel_array.hpp"
#include "trace/ids.hpp"

namespace knap::library::fft {
namespace {

template <class T>
Lookup constant_table(const Table& table) {
  const std::vector<HostComplex> values = table.values();
  return [entries = std::vector<std::complex<T>>(values.begin(), values.end())](const Index& i) {
    return Complex::of(detail::look_up(std::as_bytes(std::span(entries)),
                                       complex_layout(detail::scalar<T>), i.knap_ref()));
  };
}

int checked_length(const detail::KernelArray& a) {
  constexpr int64_t longest = 4096, most_per_item = 64;
  tracing::Recorder& r = tracing::Recorder::current();
  tracing::require_groups(r, "a workgroup:: function");
  if (!a->size.is_fixed())
    r.fail(
        "a transform in a kernel needs a constant size; take a block of the array, with padding");
  const int64_t limit = std::min(longest, most_per_item * items_in_group());
  if (a->size.bound > limit) {
    r.fail(
        "a group of {} work-items can transform at most {} points, and this array has {}; call "
        "fft on the host",
        items_in_group(), limit, a->size.bound);
  }
  return static_cast<int>(a->size.bound);
}

}  // namespace
}  // namespace knap::library::fft

namespace knap::detail {

using namespace library;
using namespace library::fft;

KernelArray transform_in_group(const KernelArray& given, bool is_inverse, const Layout& result) {
  const int length = checked_length(given);
  const Scalar type = result.fields[0].type;
  if (length == 0)
    return pull_array({0}, result, [&result](const Index&) { return constants(result, nullptr); });
  // Bluestein's method reads some elements twice.
  const KernelArray a = is_smooth(length) ? pulled(ExecutionScope::group, given)
                                          : force_array(ExecutionScope::group, given);
  Steps steps;
  add_steps(steps, {length, is_inverse});
  const int64_t points = first_transform(steps).length;
  set_stages(steps,
             fft_schedule_in_group({target(), math_mode(), type}, static_cast<int>(points),
                                   items_in_group()),
             false, math_mode());
  std::vector<TracedStep> traced;
  for (const Step& each : steps)
    traced.push_back(
        {each, (type == Scalar::f32 ? constant_table<float> : constant_table<double>)(each.table)});

  optional_barrier();
  const std::unique_ptr<Engine> engine =
      register_engine({.type = type,
                       .lines = 1,
                       .items_per_line = items_in_group(),
                       .follows_other_code = true,
                       .first = 0,
                       .count = 1,
                       .locate = [](const Index&) { return Line{}; }});
  const Signal in{length, [&](const Place& p) { return Complex::of(a->at(p.j)); }};
  const Signal out = engine->readable(run_steps(*engine, traced, in, type));
  return pull_array({length}, result, [out](const Index& i) {
    const Line line{};
    return out.at({line, i, line.low}).scalars();
  });
}

}  // namespace knap::detail
