#include "image.hpp"

#include <fmt/format.h>
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

#include <filesystem>
#include <fstream>
#include <memory>

namespace example {

Image read_image(const std::string& path) {
  const auto refuse = [&](std::string_view cause) {
    return std::runtime_error(fmt::format("cannot read {}: {}", path, cause));
  };
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(path, error);
  if (error) throw refuse(error.message());
  if (size == 0) throw refuse("the file is empty");
  if (!std::ifstream(path)) throw refuse(std::generic_category().message(errno));

  Image image;
  constexpr int64_t most_pixels = int64_t{1} << 28;
  if (stbi_info(path.c_str(), &image.width, &image.height, nullptr) != 0 &&
      int64_t{image.width} * image.height > most_pixels) {
    throw refuse(fmt::format("it has {} x {} pixels, and the limit is {} in all", image.width,
                             image.height, most_pixels));
  }
  const std::unique_ptr<uint8_t, decltype(&stbi_image_free)> pixels(
      stbi_load(path.c_str(), &image.width, &image.height, &image.channels, 0), stbi_image_free);
  if (pixels == nullptr) {
    const char* reason = stbi_failure_reason();
    throw refuse(fmt::format("it is not a whole PNG or JPEG ({})",
                             reason != nullptr && *reason != '\0' ? reason : "it ends early"));
  }
  image.bytes.assign(pixels.get(),
                     pixels.get() + int64_t{image.height} * image.width * image.channels);
  return image;
}

void write_png(const Image& image, const std::string& path) {
  std::ofstream file(path, std::ios::binary);
  const auto write = [](void* to, void* data, int size) {
    static_cast<std::ofstream*>(to)->write(static_cast<char*>(data), size);
  };
  if (!file ||
      stbi_write_png_to_func(write, &file, image.width, image.height, image.channels,
                             image.bytes.data(), 0) == 0 ||
      !file.flush()) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + path);
  }
}

}  // namespace example
