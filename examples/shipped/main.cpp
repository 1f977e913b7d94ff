// A program that needs no compiler where it runs. tests/package/CMakeLists.txt builds its bundle.
// usage: shipped BUNDLE runs it, and shipped BUNDLE TARGET... writes the bundle.
#include <cstdio>

#include "work.hpp"

int main(int argc, char** argv) try {
  if (argc < 2) throw std::invalid_argument("give the bundle's path");
  if (argc > 2) {
    knap::write_bundle(argv[1], {argv + 2, argv + argc}, example::rehearse);
    return 0;
  }
  const knap::Device dev = knap::Bundle(argv[1]).open();
  std::printf("on %s as %s, the median is %d\n", dev.name().c_str(), dev.target().name.c_str(),
              example::median_of_shuffled(dev, 1001));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "shipped: %s\n", error.what());
  return 1;
}
