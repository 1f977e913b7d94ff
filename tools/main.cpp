#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <knap/version.hpp>

#include "verbs.hpp"

int main(int argc, char** argv) try {
  CLI::App app("Inspects what knap can run on, and what it has compiled.", "knap");
  app.set_version_flag("--version", fmt::format("knap {}.{}.{}", KNAP_VERSION_MAJOR,
                                                KNAP_VERSION_MINOR, KNAP_VERSION_PATCH));
  app.require_subcommand(1);
  app.add_subcommand("devices", "Lists the devices, best first, and the drivers that did not load")
      ->callback(knap::tool::list_devices);
  std::string device;
  bool is_right = true;
  CLI::App* selftest = app.add_subcommand("selftest", "Checks each device's results, and times it");
  selftest->add_option("device", device, "Only this device");
  selftest->callback([&] { is_right = knap::tool::test_devices(device); });
  int64_t count = 1 << 25;
  bool forgets = false;
  CLI::App* tune = app.add_subcommand("tune", "Finds and keeps the best tile sizes for a GPU");
  tune->add_option("device", device, "Not the default device, but this one");
  tune->add_option("--size", count, "The 32-bit words in each array")
      ->capture_default_str()
      ->check(CLI::Range(int64_t{1} << 10, int64_t{1} << 30));
  tune->add_flag("--forget", forgets, "Goes back to the default sizes");
  tune->callback([&] { knap::tool::tune_device(device, count, forgets); });
  CLI::App* cache = app.add_subcommand("cache", "Shows the disk cache of compiled kernels");
  const CLI::App* clear = cache->add_subcommand("clear", "Empties it");
  cache->callback([&] { knap::tool::show_cache(clear->parsed()); });
  std::string path;
  CLI::App* inspect = app.add_subcommand("inspect", "Verifies a bundle, and lists what is in it");
  inspect->add_option("file", path, "The bundle")->required();
  inspect->callback([&] { knap::tool::inspect_bundle(path); });
  CLI11_PARSE(app, argc, argv);
  return is_right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "knap: %s\n", error.what());
  return 1;
}
