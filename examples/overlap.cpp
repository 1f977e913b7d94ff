// Works on a host array in parts, so that one is uploaded while another is computed and a third is
// downloaded. Run it with KNAP_PROFILE=trace.json to see that.
#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <knap/knap.hpp>

using namespace knap;

int main() {
  constexpr int64_t parts = 8;
  constexpr int64_t part_size = 1 << 16;
  const Device dev = Device::open();
  const Pinned<float> host = dev.pinned<float>(parts * part_size);
  std::ranges::fill(host, 3.0F);

  const std::array streams{dev.stream(), dev.stream(), dev.stream()};
  for (int64_t i = 0; i < parts; ++i) {
    const Stream& stream = streams[i % streams.size()];
    const Pinned<float> part = host.slice(i * part_size, (i + 1) * part_size);
    const Buffer<float> x = dev.alloc<float>(part_size);  // it may be dropped while still in use
    stream.upload(part, x);
    copy(transform(x, [](auto v) { return hypot(v, 4); }), x, stream);
    stream.download(x, part);
  }
  dev.synchronize();

  const int64_t right = std::ranges::count(host, 5.0F);
  std::printf("%" PRId64 " of %" PRId64 " are 5\n", right, host.size());
  return right == host.size() ? 0 : 1;
}
