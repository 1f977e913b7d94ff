#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include <nlohmann/json.hpp>
#include <regex>

#include "harness.hpp"

namespace knap::bench {
namespace {

std::vector<Row> rows_for(const Device& dev) {
  std::vector<Row> rows;
  if (dev.name().starts_with("cpu"))
    rows = joined({cpu_rows(), loop_rows(), cpu_relative_rows(), first_launch_rows()});
#ifdef KNAP_WITH_CPU_ALGORITHM_PEERS
  if (dev.name().starts_with("cpu")) rows = joined({rows, cpu_algorithm_rows()});
#endif
#ifdef KNAP_WITH_BLAS_PEERS
  if (dev.name().starts_with("cpu")) rows = joined({rows, cpu_matrix_rows(dev)});
#endif
#ifdef KNAP_WITH_FFTW_PEERS
  if (dev.name().starts_with("cpu")) rows = joined({rows, cpu_fourier_rows()});
#endif
#ifdef KNAP_WITH_ISPC_PEERS
  if (dev.name().starts_with("cpu:x86")) rows = joined({rows, ispc_rows()});
#endif
#ifdef KNAP_WITH_CUDA_PEERS
  if (dev.name().starts_with("cuda")) rows = cuda_rows();
#endif
  const bool has_cuda = std::ranges::any_of(
      devices(), [](const Device& each) { return each.target().dialect == Dialect::cuda; });
  if (has_cuda && (dev.name().starts_with("opencl") || dev.name().starts_with("vulkan")))
    rows = portable_rows();
#ifdef KNAP_WITH_CUDA_PEERS
  if (has_cuda && !rows.empty() && !dev.name().starts_with("cpu"))
    rows = joined({rows, matrix_rows(dev), fourier_rows()});
#endif
  if (rows.empty()) fmt::print(stderr, "There are no peers here for {}.\n", dev.name());
  return joined({rows, helper_rows(), gradient_rows(), tape_rows(dev), reproducible_rows(dev),
                 progress_rows(dev), compiler_rows(), cache_rows(), overhead_rows()});
}

void run(const Device& dev, const std::string& filter, const std::string& json_path) {
  std::vector<Row> rows = rows_for(dev);
  std::erase_if(rows, [wanted = std::regex(filter)](const Row& row) {
    return !std::regex_search(row.name, wanted);
  });
  if (rows.empty())
    throw std::runtime_error(fmt::format("no row for {} matches {:?}", dev.name(), filter));
  check_writable(json_path);

  fmt::print("{} ({})\n{:<20} {:>10} {:>10} {:>7}  peer\n", dev.name(), dev.description(), "", "ms",
             "peer ms", "ratio");
  nlohmann::ordered_json json = nlohmann::ordered_json::array();
  for (const Row& row : rows) {
    const auto [ms, peer, peer_ms] = row.run(dev);
    fmt::print("{:<20} {:>10.4g} {:>10.4g} {:>7.3f}  {}\n", row.name, ms, peer_ms, peer_ms / ms,
               peer);
    std::fflush(stdout);
    json.push_back({{"name", row.name},
                    {"device", dev.name()},
                    {"ms", ms},
                    {"peer", peer},
                    {"peer_ms", peer_ms},
                    {"ratio", peer_ms / ms}});
  }
  write_results(json_path, json.dump(2));
}

}  // namespace
}  // namespace knap::bench

int main(int argc, char** argv) try {
  CLI::App app("Times knap against its peers. A ratio above 1 means that knap is faster.");
  std::string device;
  std::string filter;
  std::string json;
  app.add_option("--device", device, "Such as cuda or cpu; the best one by default");
  app.add_option("--filter", filter, "Only the rows whose names match this regular expression");
  app.add_option("--json", json, "Also write the results to this file");
  CLI11_PARSE(app, argc, argv);
  knap::bench::run(device.empty() ? knap::Device::open() : knap::Device::open(device), filter,
                   json);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench: %s\n", error.what());
  return 1;
}
