// What NVIDIA's assembler makes of the library's products. It reports a serialised `wgmma` or a
// spill only in its log, and either costs much of the speed.
#ifdef KNAP_WITH_CUDA

#include <gtest/gtest.h>

#include <knap/all.hpp>

#include "drivers/cuda/nvrtc.hpp"
#include "platform/files.hpp"
#include "platform/system_error.hpp"
#include "support/folder.hpp"
#include "support/setting.hpp"

namespace knap::test {
namespace {

TEST(MatrixCode, IsAsynchronousAndDoesNotSpill) {
  std::optional<cuda::Compiler> compiler;
  try {
    compiler.emplace(cuda::Output{90, false});
  } catch (const SystemError& error) {
    GTEST_SKIP() << error.what();
  }
  const Folder folder;
  const Setting dump("KNAP_DUMP", folder.path);
  write_bundle(folder.path / "kernels.knap", {"cuda:sm_90"}, [](const Device& dev) {
    const auto m = dev.alloc<bfloat16>(4096, 4096);
    evaluate(cast<bfloat16>(matmul(m, m)));
    const auto q = dev.alloc<bfloat16>(4, 32, 4096, 128);
    evaluate(attention(q, q, q, {.causal = true}));
  });
  int kernels = 0;
  for (const auto& file : std::filesystem::directory_iterator(folder.path)) {
    const std::string text = platform::read_file(file.path(), 1 << 26);
    if (file.path().extension() != ".cu" || text.find("cp.async.bulk.tensor") == std::string::npos)
      continue;
    std::string log;
    compiler->compile(text, {"--fmad=false", "-Xptxas=-v"}, 0, &log);
    EXPECT_NE(text.find("wgmma.mma_async"), std::string::npos);
    EXPECT_TRUE(log.find(" 0 bytes spill stores") != std::string::npos &&
                log.find("C75") == std::string::npos)
        << log;
    ++kernels;
  }
  EXPECT_EQ(kernels, 2);
}

}  // namespace
}  // namespace knap::test

#endif
