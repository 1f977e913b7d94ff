#include "support/compile_only.hpp"

#include "compiler/image.hpp"
#include "runtime/devices/device_state.hpp"
#include "runtime/host_driver.hpp"

#ifdef KNAP_WITH_VULKAN
#include "drivers/vulkan/glsl_compiler.hpp"
#include "drivers/vulkan/vulkan_program.hpp"
#endif

namespace knap::test {
namespace {

class CompileOnlyDriver final : public runtime::HostDriver {
 public:
  using Use = std::function<void(const ir::Module&, compiler::Image)>;

  CompileOnlyDriver(const Target& other, Use use) : use_(std::move(use)) { target = other; }

  std::shared_ptr<runtime::Program> build(const ir::Module& module,
                                          const passes::Variant& variant) override {
    const auto as_it_is = [](const std::string& text, const ir::Module&) { return text; };
    use_(module, compiler::make_image(module, target, variant, as_it_is));
    return std::make_shared<Idle>();
  }

 private:
  struct Idle final : runtime::Program {
    void launch(runtime::Queue&, std::span<uint64_t>) override {}
  };

  Use use_;
};

Device compile_only(const Target& target, CompileOnlyDriver::Use use) {
  return Device(detail::DeviceState::make(
      "compile only", std::make_unique<CompileOnlyDriver>(target, std::move(use))));
}

}  // namespace

Device source_only(const Target& target) {
  return compile_only(target, [](const ir::Module&, const compiler::Image&) {});
}

Device pipelines_only() {
#ifdef KNAP_WITH_VULKAN
  static const Device device = [] {
    const vulkan::Adapter& adapter = *vulkan::Adapter::all()[0];
    const Target target = adapter.target("radv");
    auto* const context = new vulkan::Context(adapter, target);
    return compile_only(target, [=](const ir::Module& module, compiler::Image image) {
      image.bytes = vulkan::compile_glsl(image.bytes, false);
      vulkan::load_program(*context, target, module, image);
    });
  }();
  return device;
#else
  throw SystemError("this build has no Vulkan");
#endif
}

}  // namespace knap::test
