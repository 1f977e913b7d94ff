#include "support/test_devices.hpp"

#include <fmt/format.h>

#include "compiler/image.hpp"
#include "drivers/check/check_driver.hpp"
#include "drivers/cpu/c_compiler.hpp"
#include "passes/prepare/check_limits.hpp"
#include "platform/float_environment.hpp"
#include "platform/threads.hpp"
#include "runtime/devices/device_state.hpp"
#include "runtime/devices/discovery.hpp"
#include "runtime/host_driver.hpp"
#include "support/metal_device.hpp"
#include "target/target_info.hpp"

namespace knap::test {
namespace {

// Tests compile afresh, and leave the user's cache alone.
const int cache_is_off = setenv("KNAP_CACHE_LIMIT", "0", 0);

/// A function that calls the kernel with a launch's words.
std::string caller(const compiler::Image& image) {
  std::vector<std::string> arguments;
  for (const auto [word, type, is_array] : image.arguments)
    arguments.push_back(fmt::format("w[{}].{}", word, is_array ? "array" : ir::name_of(type)));
  return fmt::format(
      "union Word {{ void* array; int8_t i8; uint8_t u8; int16_t i16; uint16_t u16; int32_t i32; "
      "uint32_t u32;\n"
      "  int64_t i64; uint64_t u64; float f32; double f64; }};\n"
      "void call(void* words) {{ union Word* w = words; {}({}); }}\n",
      image.entry, fmt::join(arguments, ", "));
}

class SequentialProgram : public runtime::Program {
 public:
  explicit SequentialProgram(const std::string& bytes) : library_(cpu::load_library(bytes)) {}

  void launch(runtime::Queue&, std::span<uint64_t> words) override {
    const platform::DefaultFloatEnvironment defaults;
    const auto call = library_.find<void (*)(void*)>("call");
    const platform::BigStackThread thread([&] { call(words.data()); });
  }

 private:
  platform::SharedLibrary library_;
};

class SequentialDriver : public runtime::HostDriver {
 public:
  SequentialDriver() { target = Target::parse("c"); }

  std::shared_ptr<runtime::Program> build(const ir::Module& module,
                                          const passes::Variant& variant) override {
    const compiler::Image image = compiler::make_image(
        module, target, variant, [](const std::string& text, const ir::Module&) { return text; });
    const std::vector<std::string> flags{"-std=c11", "-pedantic-errors", "-O1",
                                         "-fsanitize=undefined,float-cast-overflow",
                                         "-fsanitize-undefined-trap-on-error"};
    auto program =
        std::make_shared<SequentialProgram>(cpu::compile_c(image.bytes + caller(image), flags));
    program->info = {1, target.max_group_size, 0, passes::shared_bytes(module.kernel())};
    return program;
  }
};

constexpr std::string_view miniature = "-miniature";

/// The check device, for which the library picks the schedules of other devices.
Device check_with_schedules(const std::string& name) {
  static auto* const opened = new std::map<std::string, detail::DeviceState>;
  auto driver = check::open_device("8");
  if (name.starts_with("check-multipass"))
    edit_info(driver->target).features.groups_progress = driver->target.has_64_bit_atomics = false;
  if (name.starts_with("check-backwards"))
    edit_info(driver->target).features.groups_start_in_order = false;
  if (name.starts_with("check-as-cpu")) edit_info(driver->target).execution = Execution::simd;
  edit_info(driver->target).has_miniature_policies = name.ends_with(miniature);
  return Device(opened->try_emplace(name, name, std::move(driver)).first->second);
}

Device with_miniature_policies(const std::string& name) {
  static auto* const opened = new std::map<std::string, detail::DeviceState>;
  if (!opened->contains(name)) {
    const runtime::NamedDevice named =
        runtime::name_device(name.substr(0, name.size() - miniature.size()), {});
    std::unique_ptr<runtime::Driver> driver = named.backend.open(named.which);
    edit_info(driver->target).has_miniature_policies = true;
    opened->try_emplace(name, name, std::move(driver));
  }
  return Device(opened->at(name));
}

}  // namespace

std::vector<std::string> compiled_device_names() {
  std::vector<std::string> names;
  for (const Device& device : devices()) {
    if (device.target().dialect != Dialect::interpreted) names.push_back(device.name());
  }
  for (const char* narrower : {"cpu:x86-64-v3", "cpu:generic"}) {
    if (Target::parse(narrower).subgroup_size < Target::parse("cpu").subgroup_size)
      names.emplace_back(narrower);
  }
  names.emplace_back("c");
  return names;
}

Device open_test_device(const std::string& name) {
  if (name.starts_with("check-")) return check_with_schedules(name);
  if (name == "c") {
    static auto* const c = new detail::DeviceState(name, std::make_unique<SequentialDriver>());
    return Device(*c);
  }
  if (name.ends_with(miniature)) return with_miniature_policies(name);

  if (name != "metal") return Device::open(name);
  static auto* const metal = new detail::DeviceState(name, open_metal_stand_in());
  return Device(*metal);
}

}  // namespace knap::test
