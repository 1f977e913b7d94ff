// A short check of a device's results and speed, for hardware that knap has not met.
#include <fmt/format.h>

#include <algorithm>
#include <knap/knap.hpp>
#include <knap/version.hpp>
#include <numeric>

#include "runtime/devices/device_state.hpp"
#include "runtime/devices/discovery.hpp"
#include "verbs.hpp"

namespace knap::tool {
namespace {

using Words = std::vector<uint32_t>;

Words random_words(size_t count) {
  Words words(count);
  uint64_t state = 1;
  for (uint32_t& word : words) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    word = static_cast<uint32_t>(state >> 32);
  }
  return words;
}

/// Where the two differ, or nothing.
std::string difference(const Words& got, const Words& wanted) {
  if (got.size() != wanted.size())
    return fmt::format("{} elements, and not {}", got.size(), wanted.size());
  const auto [a, b] = std::ranges::mismatch(got, wanted);
  return a == got.end()
             ? ""
             : fmt::format("element {} is {:#x}, and not {:#x}", a - got.begin(), *a, *b);
}

/// Compares `run` on the device with `run` on the interpreter, which no driver can affect.
template <auto run>
std::string agrees_with_check(const Device& dev) {
  const Words input = random_words(4096);
  const Device reference = Device::open(fmt::format("check:{}", dev.target().subgroup_size));
  return difference(run(dev, dev.upload(input)), run(reference, reference.upload(input)));
}

Words integers(const Device& /*dev*/, const Span<uint32_t>& x) {
  return evaluate(transform(x,
                            [](Var<uint32_t> v) {
                              const Var<uint64_t> wide = cast<uint64_t>(v) * v;
                              const Var<int> remainder = cast<int>(v) % (cast<int>(v & 255U) + 1);
                              Var<uint32_t> mixed = cast<uint32_t>(wide / (v | 1U) ^ wide >> 41);
                              for (auto round : range(cast<int>(v & 7U)))
                                mixed = mixed * 31U + cast<uint32_t>(round + remainder);
                              return mixed;
                            }))
      .download();
}

/// Only to a few digits, since not every device has `Math::reproducible`.
std::string floats(const Device& dev) {
  const auto f = [](auto i) {
    using std::exp, std::log, std::sin, std::sqrt;
    return sin(i) + exp(i / 1000) + log(i + 1) * sqrt(i);
  };
  const std::vector<float> got = evaluate(transform(iota<float>(dev, 4096), f)).download();
  for (size_t i = 0; i < got.size(); ++i) {
    const double wanted = f(static_cast<double>(i));
    if (!(std::abs(got[i] - wanted) <= 2e-6 * wanted))
      return fmt::format("element {} is {}, and not {}", i, got[i], wanted);
  }
  return "";
}

Words subgroups(const Device& dev, const Span<uint32_t>& x) {
  static const Kernel kernel{"subgroups", [](View<uint32_t> all) {
                               const Index i = group_id() * 64 + local_id();
                               const Var<uint32_t> v = all[i];
                               all[i] = subgroup::inclusive_scan(v) ^ subgroup::shuffle(v, 0) ^
                                        cast<uint32_t>(subgroup::ballot(v % 3U == 0U) % 65521U);
                             }};
  dev.launch(kernel, Groups{x.size() / 64, 64}, x);
  return x.download();
}

Words shared_memory(const Device& dev, const Span<uint32_t>& x) {
  static const Kernel kernel{"shared_memory", [](View<uint32_t> all) {
                               const Index first = group_id() * 64;
                               const Shared<uint32_t> tile(64);
                               tile[local_id()] = all[first + local_id()];
                               barrier();
                               all[first + local_id()] = tile[63 - local_id()];
                             }};
  dev.launch(kernel, Groups{x.size() / 64, 64}, x);
  return x.download();
}

Words atomics(const Device& dev, const Span<uint32_t>& x) {
  static const Kernel kernel{"atomics", [](View<const uint32_t> in, View<uint32_t> bins) {
                               const Var<uint32_t> v = in[item_id()];
                               atomic_add(bins[v % 8U], v);
                               atomic_max(bins[v % 8U + 8U], v);
                             }};
  const Buffer<uint32_t> bins = dev.zeros<uint32_t>(16);
  dev.launch(kernel, Items{x.size()}, x, bins);
  return bins.download();
}

/// Long enough that groups must wait for one another.
constexpr size_t algorithm_size = 3'000'017;

std::string scan(const Device& dev) {
  Words words = random_words(algorithm_size);
  const Buffer<uint32_t> got = inclusive_scan(dev.upload(words));
  std::inclusive_scan(words.begin(), words.end(), words.begin());
  return difference(got.download(), words);
}

std::string filtering(const Device& dev) {
  Words words = random_words(algorithm_size);
  const auto got = evaluate(filter(dev.upload(words), [](auto v) { return v % 3U == 0U; }));
  std::erase_if(words, [](uint32_t v) { return v % 3 != 0; });
  return difference(got.download(), words);
}

std::string sorting(const Device& dev) {
  Words words = random_words(algorithm_size);
  const Buffer<uint32_t> got = dev.upload(words);
  sort(got);
  std::ranges::sort(words);
  return difference(got.download(), words);
}

using Trial = std::pair<std::string_view, std::string (*)(const Device&)>;
constexpr std::array trials{Trial{"integers", agrees_with_check<integers>},
                            Trial{"floats", floats},
                            Trial{"subgroups", agrees_with_check<subgroups>},
                            Trial{"shared memory", agrees_with_check<shared_memory>},
                            Trial{"atomics", agrees_with_check<atomics>},
                            Trial{"scan", scan},
                            Trial{"filter", filtering},
                            Trial{"sort", sorting}};

void print_speeds(const Device& dev, int64_t count, double milliseconds) {
  const Buffer<uint32_t> keys = dev.upload(random_words(count));
  const Buffer<uint32_t> out = dev.alloc<uint32_t>(count);
  const Buffer<uint32_t> total = dev.alloc<uint32_t>(1);
  const auto row = [&](std::string_view name, const std::function<void()>& work) {
    work();  // compiles
    // An idle GPU runs at a fifth of its speed, and through Vulkan only steady work wakes it.
    double best = INFINITY;
    for (double spent = 0; spent < milliseconds;) {
      constexpr int repeats = 8;
      const double taken = dev.time([&] {
                                for (int i = 0; i < repeats; ++i) work();
                              })
                               .count();
      best = std::min(best, taken / repeats);
      spent += std::max(taken, 1.0);
    }
    fmt::print("  {:<15}{:.3g} ms for {} words\n", name, best, count);
  };
  row("copy", [&] { copy(keys, out); });
  row("sum", [&] { sum(keys, total); });
  row("scan", [&] { inclusive_scan(keys, out); });
  row("copy and sort", [&] {
    copy(keys, out);
    sort(out);
  });
}

bool passes(const std::string& name, bool is_gpu) try {
  const Device dev = Device::open(name);
  fmt::print("\n{}: {}\n", dev.name(), dev.description());
  bool all = true;
  for (const auto& [what, trial] : trials) {
    // The name comes first, so that the report shows where a driver crashed or hung.
    fmt::print("  {:<15}", what);
    std::fflush(stdout);
    std::string fault;
    try {
      fault = trial(dev);
    } catch (const Error& error) {
      fault = error.what();
    }
    fmt::print("{}\n", fault.empty() ? "right" : "WRONG: " + fault);
    all = all && fault.empty();
  }
  const int64_t fitting = dev.knap_state().driver->memory_bytes / 256;
  if (all)
    print_speeds(dev, std::min<int64_t>(is_gpu ? 1 << 24 : 1 << 20, fitting), is_gpu ? 300 : 10);
  return all;
} catch (const Error& error) {
  fmt::print("\n{} FAILED: {}\n", name, error.what());
  return false;
}

}  // namespace

bool test_devices(const std::string& only) {
  using Kind = runtime::Candidate::Kind;
  fmt::print("knap {}.{}.{}, built for {}\n", KNAP_VERSION_MAJOR, KNAP_VERSION_MINOR,
             KNAP_VERSION_PATCH, KNAP_BUILT_FOR);
  const std::string chosen = only.empty() ? "" : Device::open(only).name();
  const std::vector<runtime::DeviceInfo> all = runtime::enumerate_devices();
  if (!chosen.empty()) {
    const auto listed = std::ranges::find(all, chosen, &runtime::DeviceInfo::name);
    return passes(chosen, listed != all.end() && listed->kind <= Kind::integrated_gpu);
  }
  bool is_right = true;
  for (const runtime::DeviceInfo& each : all) {
    if (!each.problem.empty()) {
      fmt::print("\n{} is not available: {}\n", each.name, each.problem);
    } else if (each.kind != Kind::interpreter) {
      is_right = passes(each.name, each.kind <= Kind::integrated_gpu) && is_right;
    }
  }
  return is_right;
}

}  // namespace knap::tool
