#include "cuda_peers.hpp"
#include "harness.hpp"

namespace knap::bench {
namespace {

constexpr int64_t copied = 1 << 26;

Result replay(const Device& dev) {
  constexpr int launches = 100;
  const Kernel add_one{"add_one", [](View<float> x) { x[local_id()] += 1; }};
  const Buffer<float> x = dev.zeros<float>(256);
  const Recording all = dev.record([&] {
    for (int i = 0; i < launches; ++i) dev.launch(add_one, Groups{1, 256}, x);
  });
  all.replay();
  require(x.read(255) == launches, "replay");
  return race(
      on_device(dev, [&] { all.replay(); }), "a CUDA graph built by hand",
      [&] { return nvcc::replay_graph(native::pointer(x), launches); }, 101);
}

template <bool Uploads>
Result pinned(const Device& dev) {
  const Stream stream = dev.main_stream();
  const Pinned<float> host = dev.pinned<float>(copied);
  const Buffer<float> x = dev.zeros<float>(copied);
  const auto ours = [&] { Uploads ? stream.upload(host, x) : stream.download(x, host); };
  host[copied - 1] = 1;
  ours();
  require(x.read(copied - 1) == (Uploads ? 1 : 0) && host[copied - 1] == (Uploads ? 1 : 0),
          "a pinned copy");
  return race(on_device(dev, ours), "cudaMemcpyAsync", [&] {
    return nvcc::copy_pinned(native::pointer(x), copied * sizeof(float), Uploads);
  });
}

/// The kernel takes about as long as each of the two copies.
Result overlap(const Device& dev) {
  constexpr int64_t part = copied / 16;
  const Kernel busy{"busy", [](View<float> x, Var<float> one) {
                      Var<float> v = x[item_id()];
                      for ([[maybe_unused]] auto round : range(2048)) v = v * one + 1;
                      x[item_id()] = v;
                    }};
  const Pinned<float> host = dev.pinned<float>(copied);
  const Buffer<float> x = dev.alloc<float>(copied);
  const auto on = [&](const std::vector<Stream>& streams) {
    return on_host([&, streams] {
      for (int64_t first = 0; first < copied; first += part) {
        const Stream& stream = streams[first / part % streams.size()];
        stream.upload(host.slice(first, first + part), x.slice(first, first + part));
        stream.launch(busy, Items{part}, x.slice(first, first + part), 1);
        stream.download(x.slice(first, first + part), host.slice(first, first + part));
      }
      dev.synchronize();
    });
  };
  const Timed ours = on({dev.stream(), dev.stream(), dev.stream(), dev.stream()});
  ours();
  require(std::ranges::count(host, 2048.0F) == copied, "overlap");
  return race(ours, "the same on one stream", on({dev.main_stream()}));
}

}  // namespace

std::vector<Row> stream_rows() {
  return {{"replay", replay},
          {"pinned_upload", pinned<true>},
          {"pinned_download", pinned<false>},
          {"overlap", overlap}};
}

}  // namespace knap::bench
