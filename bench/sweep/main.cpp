#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include <nlohmann/json.hpp>
#include <regex>

#include "sweep/case.hpp"

namespace knap::bench {
namespace {

struct Asked {
  std::string device = "cuda";
  std::string filter;
  std::string json;
  int64_t largest = large;
  int rounds = 5;
};

/// Each algorithm's rows, as ratios and names.
using Ratios = std::map<std::string, std::vector<std::pair<double, std::string>>>;

void print_summary(Ratios& all) {
  fmt::print("\n{:<20} {:>4} {:>7} {:>7}  the worst row\n", "", "rows", "median", "worst");
  for (auto& [algorithm, rows] : all) {
    std::ranges::sort(rows);
    fmt::print("{:<20} {:>4} {:>7.2f} {:>7.2f}  {}\n", algorithm, rows.size(),
               rows[rows.size() / 2].first, rows[0].first, rows[0].second);
  }
}

/// A case that fails is reported, and the others still run. Returns whether all were right.
bool run(const Asked& asked) {
  Cases cases;
  add_fold_cases(cases);
  add_move_cases(cases);
  add_sort_cases(cases);
  add_search_cases(cases);
  add_segment_cases(cases);
  add_axis_cases(cases);
  std::erase_if(cases, [&, wanted = std::regex(asked.filter)](const Case& each) {
    return each.size > asked.largest || !std::regex_search(each.name(), wanted);
  });
  if (cases.empty()) throw std::runtime_error(fmt::format("no case matches {:?}", asked.filter));
  check_writable(asked.json);

  const Device dev = Device::open(asked.device);
  fmt::print("{} ({}); CUB {} and {}\n{:<52} {:>9} {:>9} {:>6}\n", dev.name(), dev.description(),
             nvcc::cub_version<0>(), nvcc::cub_version<newest_cub>(), "", "ms", "peer ms", "ratio");
  Ratios ratios;
  nlohmann::ordered_json json = nlohmann::ordered_json::array();
  bool is_all_right = true;
  for (const Case& each : cases) {
    try {
      // Short calls vary more, and cost little to repeat.
      const auto [ms, peer, peer_ms] =
          race_case(each, dev, asked.rounds * (each.size < 5'000'000 ? 5 : 1));
      fmt::print("{:<52} {:>9.4g} {:>9.4g} {:>6.2f}\n", each.name(), ms, peer_ms, peer_ms / ms);
      ratios[each.algorithm].emplace_back(peer_ms / ms, each.name());
      json.push_back({{"name", each.name()},
                      {"algorithm", each.algorithm},
                      {"case", each.what},
                      {"size", each.size},
                      {"device", dev.name()},
                      {"ms", ms},
                      {"peer", peer},
                      {"peer_ms", peer_ms},
                      {"ratio", peer_ms / ms}});
    } catch (const std::exception& error) {
      fmt::print("{:<52} {}\n", each.name(), error.what());
      is_all_right = false;
    }
    std::fflush(stdout);
  }
  print_summary(ratios);
  write_results(asked.json, json.dump(2));
  return is_all_right;
}

}  // namespace
}  // namespace knap::bench

int main(int argc, char** argv) try {
  CLI::App app(
      "Times the array calls on a GPU over many cases. A ratio above 1 means that knap is faster.");
  knap::bench::Asked asked;
  app.add_option("--device", asked.device,
                 "cuda races CUB; opencl and vulkan race knap through CUDA");
  app.add_option("--filter", asked.filter,
                 "Only the cases whose names match this regular expression");
  app.add_option("--largest", asked.largest, "Only the cases with at most this many elements");
  app.add_option("--rounds", asked.rounds, "How often to time a large case")
      ->check(CLI::Range(1, 1000));
  app.add_option("--json", asked.json, "Also write the results to this file");
  CLI11_PARSE(app, argc, argv);
  return knap::bench::run(asked) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "sweep: %s\n", error.what());
  return 1;
}
