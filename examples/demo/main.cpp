#include <fmt/format.h>

#include <filesystem>

#include "demo.hpp"

namespace {

constexpr const char* usage = R"(usage: demo                     draws mandelbrot.png
       demo PHOTO [OUTPUT]      finds the edges in a PNG or JPEG; writes PHOTO's name-edges.png here
)";

int run(const std::vector<std::string>& arguments) {
  std::string output = "mandelbrot.png";
  demo::Image photo;
  if (!arguments.empty()) {
    photo = demo::read_image(arguments[0]);
    output = arguments.size() == 2
                 ? arguments[1]
                 : std::filesystem::path(arguments[0]).stem().string() + "-edges.png";
    std::error_code no_such_file;
    if (std::filesystem::equivalent(arguments[0], output, no_such_file)) {
      throw std::runtime_error(fmt::format("writing {} would destroy the photo", output));
    }
  }
  const knap::Device dev = knap::Device::open();
  const demo::Outcome outcome =
      arguments.empty() ? demo::draw_mandelbrot(dev) : demo::find_edges(dev, photo);

  fmt::print("{:9.3f} ms on {} ({})\n", outcome.device_time.count(), dev.name(), dev.description());
  fmt::print("{:9.3f} ms as a plain C++ loop on one core\n", outcome.loop_time.count());
  if (!outcome.matches) throw std::runtime_error("the two pictures differ");
  demo::write_png(outcome.image, output);
  fmt::print("The pictures are identical. Wrote {} ({} x {}).\n", output, outcome.image.width,
             outcome.image.height);
  return 0;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const bool wants_help = argc == 2 && (arguments[0] == "--help" || arguments[0] == "-h");
  if (!wants_help && argc <= 3) return run(arguments);
  std::fputs(usage, wants_help ? stdout : stderr);
  return wants_help ? 0 : 2;
} catch (const std::exception& error) {
  std::fprintf(stderr, "demo: %s\n", error.what());
  return 1;
}
