#include "sweep/case.hpp"

namespace knap::bench {
namespace {

Timed after_reset(const Device& dev, const Work& work, Timed timed) {
  return [&dev, &work, timed = std::move(timed)] {
    work.reset();
    dev.synchronize();
    return timed();
  };
}

/// As torch_peer.py times its call: after a first one, and behind a kernel that keeps the device
/// busy while the host queues it.
Timed on_busy_device(const Device& dev, const Work& work) {
  static const Kernel dawdle{"dawdle", [](View<uint32_t> x) {
                               Var<uint32_t> state = x[0];
                               for (auto i : range(30'000))
                                 state = (state ^ state >> 7) * 747796405U + cast<uint32_t>(i);
                               x[0] = state;
                             }};
  return [&dev, &work, x = Span<uint32_t>(dev.zeros<uint32_t>(1))] {
    work.run();
    if (work.is_in_place) work.reset();
    dev.launch(dawdle, Items{1}, x);
    return dev.time(work.run).count();
  };
}

Digest result_of(const Timed& run, const Work& work) {
  run();
  return work.result();
}

}  // namespace

Result race_case(const Case& one, const Device& dev, int rounds) {
  const Work work = one.set_up(dev, one.size);
  const bool hides_host = one.peer == "PyTorch" && dev.target().dialect == Dialect::cuda;
  const Timed ours =
      after_reset(dev, work, hides_host ? on_busy_device(dev, work) : on_device(dev, work.run));
  const Digest got = result_of(ours, work);
  if (dev.target().dialect != Dialect::cuda) {
    const Device cuda = Device::open("cuda");
    const Work other = one.set_up(cuda, one.size);
    const Timed theirs = after_reset(cuda, other, on_device(cuda, other.run));
    require(got.matches(result_of(theirs, other)), one.name());
    return race(ours, "knap through CUDA", theirs, rounds);
  }

  if (work.wanted) require(got.matches(work.wanted()), one.name());
  Result best{.peer = "", .peer_ms = INFINITY};
  const bool has_versions = one.peer != "PyTorch" && one.peer != "cuSPARSE";
  for (int version = has_versions ? 0 : newest_cub; version <= newest_cub; ++version) {
    const Timed theirs = after_reset(dev, work, [&] { return work.peer(version); });
    if (std::isinf(theirs())) continue;
    if (!work.wanted) require(got.matches(work.result()), one.name());
    const Result result = race(ours, one.peer, theirs, rounds);
    if (result.peer_ms < best.peer_ms) best = result;
  }
  if (std::isinf(best.peer_ms)) throw std::runtime_error("its peer needs a newer CUB");
  return best;
}

}  // namespace knap::bench
