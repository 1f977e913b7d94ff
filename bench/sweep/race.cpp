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

Digest result_of(const Timed& run, const Work& work) {
  run();
  return work.result();
}

}  // namespace

Result race_case(const Case& one, const Device& dev, int rounds) {
  const Work work = one.set_up(dev, one.size);
  const Timed ours = after_reset(dev, work, on_device(dev, work.run));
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
