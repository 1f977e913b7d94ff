#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace example {

/// Rows of pixels of one byte for each channel: gray, gray and alpha, RGB or RGBA.
struct Image {
  int height = 0;
  int width = 0;
  int channels = 0;
  std::vector<uint8_t> bytes;
};

/// Both throw an error that names the file and the cause.
Image read_image(const std::string& path);
void write_png(const Image& image, const std::string& path);

}  // namespace example
