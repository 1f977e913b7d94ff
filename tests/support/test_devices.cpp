#include "support/test_devices.hpp"

#include <fmt/format.h>

#include "compiler/image.hpp"
#include "drivers/check/check_driver.hpp"
#include "drivers/cpu/c_compiler.hpp"
#include "passes/prepare/check_limits.hpp"
#include "platform/environment.hpp"
#include "platform/float_environment.hpp"
#include "platform/threads.hpp"
#include "runtime/devices/device_state.hpp"
#include "runtime/devices/discovery.hpp"
#include "runtime/host_driver.hpp"
#include "support/metal_device.hpp"
#include "support/profiles.hpp"
#include "target/target_info.hpp"

namespace knap::test {
namespace {

// Tests compile afresh, and leave the user's cache alone.
const bool cache_is_off =
    (platform::set_default_environment_variable("KNAP_CACHE_LIMIT", "0"), true);

/// A function that calls the kernel with a launch's words.
std::string caller(const compiler::Image& image) {
  std::vector<std::string> arguments;
  for (const auto [word, type, is_array, box_form] : image.arguments)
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
  explicit SequentialProgram(const std::string& bytes)
      : library_(platform::SharedLibrary::from_bytes(bytes)) {}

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
constexpr std::string_view unfair = "-unfair";
constexpr std::string_view older_cuda = "cuda-as-";
constexpr std::string_view profiled = "-as-";

/// For the rest of the process, since a driver lists its devices once.
void stand_in_for(const std::string& profile) {
  static const auto& first = *new std::pair(
      profile,
      std::array{stand_in_for_opencl(profile), stand_in_for_vulkan(profile, Fidelity::runs)});
  if (first.first != profile) throw std::invalid_argument("a run can have only one profile");
  if (first.second[0] == first.second[1])
    throw std::invalid_argument("there is no profile " + profile);
}

/// The check device, for which the library picks the schedules of other devices.
Device check_with_schedules(const std::string& name) {
  static auto* const opened = new std::map<std::string, detail::DeviceState>;
  auto driver = check::open_device(name.starts_with("check-as-sm_") ? "32" : "8");
  if (name.starts_with("check-as-sm_")) {
    const Target card = Target::parse("cuda:" + name.substr(name.find("sm_"), 5));
    edit_info(driver->target).features.matrix_unit = matrix_unit_of(card);
    edit_info(driver->target).vendor = Vendor::nvidia;
    driver->target.max_shared_bytes = card.max_shared_bytes;
  }
  if (name.starts_with("check-unfair")) edit_info(driver->target).features.groups_progress = false;
  if (name.starts_with("check-unfair-32")) driver->target.has_64_bit_atomics = false;
  if (name.starts_with("check-as-cpu")) edit_info(driver->target).execution = Execution::simd;
  if (name.starts_with("check-as-cpu-amx"))
    edit_info(driver->target).features.matrix_unit = MatrixUnit::amx;
  edit_info(driver->target).has_miniature_policies = name.ends_with(miniature);
  return Device(opened->try_emplace(name, name, std::move(driver)).first->second);
}

/// A real device with a changed target.
Device disguised(const std::string& name) {
  static auto* const opened = new std::map<std::string, detail::DeviceState>;
  if (!opened->contains(name)) {
    const std::string plain = name.substr(0, std::min(name.find(unfair), name.find(miniature)));
    const bool is_older = plain.starts_with(older_cuda);
    const runtime::NamedDevice named = runtime::name_device(is_older ? "cuda" : plain, {});
    std::unique_ptr<runtime::Driver> driver = named.backend.open(named.which);
    if (is_older) driver->target = Target::parse("cuda:" + plain.substr(older_cuda.size()));
    if (name.find(unfair) != std::string::npos)
      edit_info(driver->target).features.groups_progress = false;
    edit_info(driver->target).has_miniature_policies = name.ends_with(miniature);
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
  if (const size_t as = name.find(profiled);
      as != std::string::npos && !name.starts_with(older_cuda)) {
    const size_t end = std::min(name.find(miniature), name.size());
    stand_in_for(name.substr(0, end).substr(as + profiled.size()));
    return open_test_device(name.substr(0, as) + name.substr(end));
  }
  if (name == "c") {
    static auto* const c = new detail::DeviceState(name, std::make_unique<SequentialDriver>());
    return Device(*c);
  }
  if (name.ends_with(miniature) || name.ends_with(unfair) || name.starts_with(older_cuda))
    return disguised(name);

  if (name != "metal") return Device::open(name);
  static auto* const metal = new detail::DeviceState(name, open_metal_stand_in());
  return Device(*metal);
}

}  // namespace knap::test
