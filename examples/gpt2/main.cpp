// Continues a text with GPT-2's likeliest tokens.
#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "files.hpp"
#include "vocabulary.hpp"

namespace example {
namespace {

struct Request {
  std::string folder, prompt = "The fastest way to multiply two matrices is";
  int64_t tokens = 30;
  bool is_half = false, prints_logits = false;
};

template <class T>
void run(const Request& request) {
  const std::filesystem::path folder = request.folder;
  const Gpt2Shape shape = read_config(folder / "config.json");
  const Vocabulary vocabulary(folder / "vocab.json", shape.vocabulary);
  const std::vector<int64_t> prompt = vocabulary.encode(request.prompt);
  const int64_t length = std::ssize(prompt);
  if (length == 0 || length + request.tokens > shape.positions + 1) {
    throw std::runtime_error(fmt::format(
        "the prompt has {} tokens; it needs at least one, and with the {} new ones at most {}",
        length, request.tokens, shape.positions + 1));
  }
  Safetensors file(folder / "model.safetensors");
  const Device dev = Device::open();
  const Gpt2<T> model(dev, shape, std::bind_front(&Safetensors::read, &file));

  Buffer<float> logits = model.logits_after(dev.upload(prompt), 0);
  if (!request.prints_logits) fmt::print("{}", request.prompt);
  nlohmann::json record{{"tokens", prompt}};
  const auto next = dev.alloc<int64_t>(1);
  for (int64_t i = 0; i < request.tokens; ++i) {
    if (i > 0) logits = model.logits_after(next, length + i - 1);
    argmax(logits, next);
    const int64_t token = next.download()[0];
    if (request.prints_logits) {
      record["tokens"].push_back(token);
      record["logits"].push_back(logits.download());
    } else if (vocabulary.ends_text(token)) {
      break;
    } else {
      fmt::print("{}", vocabulary.text_of(token));
      std::fflush(stdout);
    }
  }
  fmt::print("{}\n", request.prints_logits ? record.dump() : "");
}

}  // namespace
}  // namespace example

int main(int argc, char** argv) try {
  example::Request request;
  CLI::App app("Continues a text with GPT-2.");
  app.add_option("folder", request.folder, "Holds config.json, vocab.json and model.safetensors")
      ->required();
  app.add_option("prompt", request.prompt, "The text to continue");
  app.add_option("--tokens", request.tokens, "How many to add")->check(CLI::Range(1, 1 << 20));
  app.add_flag("--half", request.is_half, "Use float16, which matrix units take");
  app.add_flag("--logits", request.prints_logits,
               "Print the tokens and each step's logits, as JSON");
  CLI11_PARSE(app, argc, argv);
  request.is_half ? example::run<knap::float16>(request) : example::run<float>(request);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
