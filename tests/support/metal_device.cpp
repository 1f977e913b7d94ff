#include "support/metal_device.hpp"

#include <fmt/format.h>

#include <barrier>
#include <cstring>
#include <deque>
#include <thread>

#include "compiler/image.hpp"
#include "drivers/cpu/c_compiler.hpp"
#include "runtime/host_driver.hpp"
#include "runtime/launch/launch_shape.hpp"

namespace knap::test {
namespace {

constexpr int simd_width = 32;

/// Threads that wait for each other, and what each has put out for the others.
struct Team {
  explicit Team(int size) : arrivals(size) {}
  std::barrier<> arrivals;
  std::array<uint32_t, simd_width> offers{};
};

thread_local struct {
  Team* group;
  Team* simd;
  int lane;
} me;

std::array<uint32_t, simd_width> exchange(uint32_t value) {
  me.simd->offers[me.lane] = value;
  me.simd->arrivals.arrive_and_wait();
  const std::array all = me.simd->offers;
  me.simd->arrivals.arrive_and_wait();
  return all;
}

class MetalProgram : public runtime::Program {
 public:
  MetalProgram(const ir::Module& module, const compiler::Image& image, const Target& target)
      : library_(platform::SharedLibrary::from_bytes(image.bytes)),
        grid_(module.form, image, target),
        image_(image),
        cooperates_(module.any_operation([](const ir::Op& op) { return op.is_collective(); })) {
    info = {simd_width, target.max_group_size, 0, image_.dynamic_shared_bytes};
  }

  void launch(runtime::Queue&, std::span<uint64_t> words) override {
    const std::vector<int> offsets = emitter::packed_offsets(image_.arguments);
    std::vector<std::byte> block(offsets.back());
    for (size_t i = 0; i < image_.arguments.size(); ++i)
      std::memcpy(&block[offsets[i]], &words[image_.arguments[i].word],
                  image_.arguments[i].packed_size());
    std::vector<std::byte> shared(image_.dynamic_shared_bytes);
    const auto call = library_.find<void (*)(void*, void*, int, int, int, int)>("call");
    const std::array groups = grid_.groups_for(words);
    const auto for_each_group = [&](auto run) {
      for (int64_t g = 0; g < groups[0] * groups[1] * groups[2]; ++g) {
        run([&](int thread) {
          call(block.data(), shared.data(), g % groups[0], g / groups[0] % groups[1],
               g / groups[0] / groups[1], thread);
        });
      }
    };
    if (!cooperates_) {
      return for_each_group([&](auto run_thread) {
        for (int t = 0; t < grid_.threads; ++t) run_thread(t);
      });
    }
    Team group(grid_.threads);
    std::deque<Team> simds;
    std::vector<std::jthread> threads;
    for (int t = 0; t < grid_.threads; ++t) {
      if (t % simd_width == 0) simds.emplace_back(std::min(simd_width, grid_.threads - t));
      threads.emplace_back([&, t, simd = &simds.back()] {
        me = {&group, simd, t % simd_width};
        for_each_group([&](auto run_thread) {
          run_thread(t);
          group.arrivals.arrive_and_wait();
        });
      });
    }
  }

 private:
  platform::SharedLibrary library_;
  runtime::Grid grid_;
  compiler::Image image_;
  bool cooperates_;
};

class MetalDriver : public runtime::HostDriver {
 public:
  MetalDriver() {
    target = Target::parse("metal");
    if (std::string_view(KNAP_CLANG).ends_with("NOTFOUND"))
      throw Error("the stand-in for Metal needs Clang 19");
  }

  std::shared_ptr<runtime::Program> build(const ir::Module& module,
                                          const passes::Variant& variant) override {
    const auto compile = [](std::string text, const ir::Module&) {
      const std::string_view clashes_with_a_macro = "[[threadgroup(0)]]";
      text.erase(text.find(clashes_with_a_macro), clashes_with_a_macro.size());
      const size_t name = text.find("\nkernel void ") + std::strlen("\nkernel void ");
      const std::string caller = fmt::format(
          "extern \"C\" void call(constant Arguments* a, threadgroup uchar* s, uint x, uint y, "
          "uint z, uint t) "
          "{{ {}(*a, s, uint3{{x, y, z}}, t); }}\n",
          text.substr(name, text.find('(', name) - name));
      return cpu::compile_c(text + caller,
                            {"-xc++", "-std=c++17", "-ffp-contract=off", "-Wno-unknown-attributes",
                             "-nostdinc", "-I", KNAP_METAL_STAND_IN},
                            KNAP_CLANG);
    };
    return std::make_shared<MetalProgram>(
        module, compiler::make_image(module, target, variant, compile), target);
  }
};

}  // namespace

std::unique_ptr<runtime::Driver> open_metal_stand_in() { return std::make_unique<MetalDriver>(); }

extern "C" void stand_in_wait(bool whole_group) {
  (whole_group ? me.group : me.simd)->arrivals.arrive_and_wait();
}

extern "C" unsigned stand_in_shuffle(unsigned value, unsigned lane) {
  return exchange(value).at(lane);
}

extern "C" uint64_t stand_in_ballot(bool holds) {
  uint64_t bits = 0;
  const std::array all = exchange(holds ? 1 : 0);
  for (int lane = 0; lane < simd_width; ++lane) bits |= uint64_t{all[lane]} << lane;
  return bits;
}

}  // namespace knap::test
