#include <CLI/CLI.hpp>
#include <cstdio>

#include "verbs.hpp"

int main(int argc, char** argv) try {
  CLI::App app("Inspects what knap can run on.", "knap");
  app.require_subcommand(1);
  app.add_subcommand("devices", "Lists the devices, best first, and the drivers that did not load")
      ->callback(knap::tool::list_devices);
  CLI11_PARSE(app, argc, argv);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "knap: %s\n", error.what());
  return 1;
}
