#include "drivers/vulkan/glsl_compiler.hpp"

#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>

#include "compiler/image.hpp"
#include "platform/threads.hpp"

namespace knap::vulkan {
namespace {

/// Returns glslang's log, which is empty on success.
std::string run_glslang(const char* text, bool debug, std::vector<uint32_t>& words) {
  const auto messages = static_cast<EShMessages>(EShMsgSpvRules | EShMsgVulkanRules);
  glslang::TShader shader(EShLangCompute);
  shader.setStrings(&text, 1);
  shader.setEnvInput(glslang::EShSourceGlsl, EShLangCompute, glslang::EShClientVulkan, 100);
  shader.setEnvClient(glslang::EShClientVulkan, glslang::EShTargetVulkan_1_2);
  shader.setEnvTarget(glslang::EShTargetSpv, glslang::EShTargetSpv_1_5);
  if (!shader.parse(GetDefaultResources(), 460, false, messages)) return shader.getInfoLog();
  glslang::TProgram program;
  program.addShader(&shader);
  if (!program.link(messages)) return program.getInfoLog();
  glslang::SpvOptions options;
  options.generateDebugInfo = debug;
  glslang::GlslangToSpv(*program.getIntermediate(EShLangCompute), words, &options);
  return "";
}

}  // namespace

std::string glslang_version() {
  const glslang::Version version = glslang::GetVersion();
  return fmt::format("glslang {}.{}.{}", version.major, version.minor, version.patch);
}

std::string compile_glsl(const std::string& text, bool debug) {
  [[maybe_unused]] static const bool is_ready = glslang::InitializeProcess();
  std::vector<uint32_t> words;
  std::string log;
  {
    const platform::BigStackThread thread([&] { log = run_glslang(text.c_str(), debug, words); });
  }
  if (words.empty()) throw compiler::Rejected(log);
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint32_t)};
}

}  // namespace knap::vulkan
