#include "library/diff/shuffles.hpp"

#include "trace/ids.hpp"

namespace knap::library::diff {
namespace {

using ir::Shuffle;

template <class T>
Var<T> sum_over_readers(Shuffle mode, const Var<T>& share, const Var<int>& amount,
                        const Var<int>& present, bool is_uniform) {
  const int lanes = subgroup::size();
  const Var<int> lane = subgroup::lane();
  const auto from = [&](const Var<int>& reader) {
    return as<T>(detail::shuffle(Shuffle::index, share.knap_ref(),
                                 clamp(reader, 0, present - 1).knap_ref()));
  };
  const auto if_present = [&](const Var<int>& reader) {
    return select((reader >= 0) & (reader < present), from(reader), T{0});
  };
  // A lane with no source that far away reads itself.
  const Var<bool> reads_itself = mode == Shuffle::up ? lane < amount : lane + amount >= lanes;
  if (is_uniform && mode == Shuffle::butterfly) return if_present(lane ^ amount);
  if (is_uniform && mode != Shuffle::index)
    return if_present(mode == Shuffle::up ? lane + amount : lane - amount) +
           select(reads_itself, share, T{0});
  if (is_uniform) return select(lane == amount, subgroup::reduce(share), T{0});
  const Var<int> source =
      mode == Shuffle::index ? amount
      : mode == Shuffle::butterfly
          ? lane ^ amount
          : select(reads_itself, lane, mode == Shuffle::up ? lane - amount : lane + amount);
  Var<T> total = 0;
  for (const auto& reader : range(present)) {
    const Var<T> offered = from(reader);
    total += select(subgroup::shuffle(source, reader) == lane, offered, T{0});
  }
  return total;
}

}  // namespace

Value unshuffled(Recorder& r, Shuffle mode, Value share, Value amount, bool is_uniform) {
  const auto in_type = [&]<class T>(T) {
    return r.read(sum_over_readers(mode, as<T>(r.new_variable(share)),
                                   as<int>(r.new_variable(amount)),
                                   as<int>(r.new_variable(tracing::lane_count(r))), is_uniform)
                      .knap_ref());
  };
  return r.type_of(share) == Scalar::f64 ? in_type(0.0) : in_type(0.0F);
}

}  // namespace knap::library::diff
