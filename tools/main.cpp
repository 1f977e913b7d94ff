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
  CLI::App* cache = app.add_subcommand("cache", "Shows the disk cache of compiled kernels");
  const CLI::App* clear = cache->add_subcommand("clear", "Empties it");
  cache->callback([&] { knap::tool::show_cache(clear->parsed()); });
  std::string path;
  CLI::App* inspect = app.add_subcommand("inspect", "Verifies a bundle, and lists what is in it");
  inspect->add_option("file", path, "The bundle")->required();
  inspect->callback([&] { knap::tool::inspect_bundle(path); });
  CLI11_PARSE(app, argc, argv);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "knap: %s\n", error.what());
  return 1;
}
