#include <cstdio>

#include "support/conformance.hpp"

/// Exits with 77, which CTest may take as a skip, if a device that was asked for is not there.
int main(int argc, char** argv) {
  try {
    for (const std::string& name : knap::test::Conformance::device_names()) {
      const knap::Device dev = knap::test::Conformance::open(name);
      std::printf("%s is %s %s\n", name.c_str(), dev.name().c_str(), dev.description().c_str());
    }
  } catch (const std::exception& error) {
    std::printf("Nothing was tested: %s\n", error.what());
    return 77;
  }
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
