// The files of a model from Hugging Face. Each function throws a message that names the file.
#pragma once

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "model.hpp"

namespace example {

nlohmann::json read_json(const std::filesystem::path& path);
Gpt2Shape read_config(const std::filesystem::path& path);

/// A safetensors file: the length of a JSON header, that header, and then the tensors' bytes.
class Safetensors {
 public:
  explicit Safetensors(const std::filesystem::path& path);
  std::vector<float> read(const std::string& name, const std::vector<int64_t>& shape);

 private:
  std::filesystem::path path_;
  std::ifstream file_;
  nlohmann::json header_;
  uint64_t data_start_ = 0, data_bytes_ = 0;
};

}  // namespace example
