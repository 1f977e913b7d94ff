#include "files.hpp"

#include <fmt/format.h>

namespace example {
namespace {

template <class... Args>
[[noreturn]] void refuse(const std::filesystem::path& path, fmt::format_string<Args...> cause,
                         Args&&... args) {
  throw std::runtime_error(path.string() + ": " + fmt::format(cause, std::forward<Args>(args)...));
}

std::ifstream open(const std::filesystem::path& path) {
  if (!is_regular_file(path)) refuse(path, "there is no such file");
  std::ifstream file(path, std::ios::binary);
  if (!file) refuse(path, "the file cannot be opened");
  return file;
}

template <class Input>
nlohmann::json parse(const std::filesystem::path& path, Input& input) {
  const auto is_shallow = [&](int depth, auto&&...) {
    if (depth > 100) refuse(path, "its JSON is nested more than 100 deep");
    return true;
  };
  try {
    nlohmann::json json = nlohmann::json::parse(input, is_shallow);
    if (!json.is_object()) refuse(path, "expected a JSON object");
    return json;
  } catch (const nlohmann::json::exception& error) {
    refuse(path, "its JSON is damaged: {:.200}", error.what());
  }
}

template <class T>
std::vector<float> read_floats(std::ifstream& file, int64_t count) {
  std::vector<T> stored(count);
  file.read(reinterpret_cast<char*>(stored.data()), count * static_cast<int64_t>(sizeof(T)));
  return {stored.begin(), stored.end()};
}

}  // namespace

nlohmann::json read_json(const std::filesystem::path& path) {
  std::ifstream file = open(path);
  return parse(path, file);
}

Gpt2Shape read_config(const std::filesystem::path& path) {
  nlohmann::json config = read_json(path);
  if (config["model_type"] != "gpt2" || config["activation_function"] != "gelu_new")
    refuse(path, "expected a model_type of gpt2, with an activation_function of gelu_new");
  const auto size = [&](const char* key) {
    if (!config[key].is_number_integer() || config[key] < 1 || config[key] > 1 << 20)
      refuse(path, "{} must be a whole number from 1 to {}", key, 1 << 20);
    return config[key].get<int64_t>();
  };
  const nlohmann::json epsilon = config["layer_norm_epsilon"];
  if (!epsilon.is_number()) refuse(path, "layer_norm_epsilon must be a number");
  if (size("n_embd") % size("n_head") != 0) refuse(path, "n_head must divide n_embd");
  return {size("n_layer"),    size("n_head"),      size("n_embd"),
          size("vocab_size"), size("n_positions"), epsilon.get<float>()};
}

Safetensors::Safetensors(const std::filesystem::path& path) : path_(path), file_(open(path)) {
  uint64_t length = 0;
  file_.read(reinterpret_cast<char*>(&length), sizeof(length));
  if (std::memcmp(&length, "version ", sizeof(length)) == 0)
    refuse(path, "this is a pointer of Git LFS; run git lfs pull");
  if (length > 100'000'000) refuse(path, "this is not a safetensors file");
  data_start_ = sizeof(length) + length;
  if (data_start_ > file_size(path)) refuse(path, "the file is cut short within its header");
  data_bytes_ = file_size(path) - data_start_;
  std::string text(length, ' ');
  file_.read(text.data(), static_cast<int64_t>(length));
  header_ = parse(path, text);
}

std::vector<float> Safetensors::read(const std::string& name, const std::vector<int64_t>& shape) {
  nlohmann::json& entry = header_[header_.contains(name) ? name : "transformer." + name];
  if (!entry.is_object()) refuse(path_, "there is no tensor {}", name);
  if (entry["shape"] != shape) {
    refuse(path_, "{} has the shape {:.200}, and config.json calls for [{}]", name,
           entry["shape"].dump(), fmt::join(shape, ","));
  }
  const nlohmann::json type = entry["dtype"], range = entry["data_offsets"];
  if (type != "F32" && type != "F16" && type != "BF16")
    refuse(path_, "{} has the type {:.200}, and not F32, F16 or BF16", name, type.dump());
  const int64_t count = std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies<>{});
  const uint64_t bytes = count * (type == "F32" ? 4 : 2);
  if (!range.is_array() || range.size() != 2 || !range[0].is_number_unsigned() ||
      range[0] > INT64_MAX / 2 || range[1] != range[0].get<uint64_t>() + bytes)
    refuse(path_, "the data_offsets of {} do not span its {} bytes", name, bytes);
  if (range[1] > data_bytes_) {
    refuse(path_, "the file is cut short: it has {} bytes, and {} ends at byte {}",
           data_start_ + data_bytes_, name, data_start_ + range[1].get<uint64_t>());
  }
  file_.seekg(static_cast<int64_t>(data_start_ + range[0].get<uint64_t>()));
  std::vector<float> values = type == "F32"   ? read_floats<float>(file_, count)
                              : type == "F16" ? read_floats<float16>(file_, count)
                                              : read_floats<bfloat16>(file_, count);
  if (!file_) refuse(path_, "{} cannot be read", name);
  return values;
}

}  // namespace example
