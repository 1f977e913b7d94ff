#include <cstdlib>
#include <filesystem>

#include "harness.hpp"
#include "kernels.hpp"
#include "runtime/launch/kernel_state.hpp"
#include "runtime/launch/launch_shape.hpp"

namespace knap::bench {
namespace {

/// From tracing to a loaded program, past the cache in memory.
Result cache_hit(const Device& dev) {
  std::string folder = std::filesystem::temp_directory_path() / "knap-XXXXXX";
  require(mkdtemp(folder.data()) != nullptr, "making a folder for the cache");
  setenv("KNAP_CACHE_DIR", folder.c_str(), 1);
  const auto with_limit = [&](const char* limit) {
    return on_host([&dev, limit] {
      setenv("KNAP_CACHE_LIMIT", limit, 1);
      const detail::Shape shape = Items{1};
      const auto kernel = saxpy_kernel();
      const auto& module = kernel.knap_state().module_for(dev.target(), {}, shape.here);
      dev.knap_state().driver->build(*module, runtime::variant_for(shape, dev.target()));
    });
  };
  const Result result = race(with_limit("64"), "compiling it", with_limit("0"));
  setenv("KNAP_CACHE_LIMIT", "0", 1);
  std::filesystem::remove_all(folder);
  return result;
}

}  // namespace

std::vector<Row> cache_rows() { return {{"cache_hit", cache_hit}}; }

}  // namespace knap::bench
