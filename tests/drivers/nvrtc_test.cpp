// What NVRTC is asked for, on cards and drivers of each age.
#ifdef KNAP_WITH_CUDA

#include "drivers/cuda/nvrtc.hpp"

#include "platform/system_error.hpp"
#include "support/errors.hpp"

namespace knap::test {
namespace {

const cuda::NvrtcVersion nvrtc_12_1{12010,
                                    {50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90}};
const cuda::NvrtcVersion nvrtc_13{13000, {75, 80, 86, 87, 88, 89, 90, 100, 103, 110, 120, 121}};

std::string refusal_of(const cuda::NvrtcVersion& nvrtc, int arch, int driver) try {
  cuda::output_for(nvrtc, {arch, false}, driver);
  return "";
} catch (const SystemError& error) {
  return error.what();
}

TEST(Nvrtc, AKnownCardGetsMachineCodeAndANewerOnePtx) {
  EXPECT_EQ(cuda::output_for(nvrtc_12_1, {61, false}, 12000), (cuda::Output{61, false}));
  EXPECT_EQ(cuda::output_for(nvrtc_13, {90, false}, 13000), (cuda::Output{90, false}));
  EXPECT_EQ(cuda::output_for(nvrtc_12_1, {120, false}, 12080), (cuda::Output{90, true}));
}

TEST(Nvrtc, WhatCannotWorkIsRefusedWithTheCure) {
  EXPECT_TRUE(mentions(refusal_of(nvrtc_13, 70, 13000), {"sm_70", "install NVRTC 12"}));
  EXPECT_TRUE(
      mentions(refusal_of(nvrtc_13, 90, 12080), {"CUDA 13.0", "12.8", "update the driver"}));
  EXPECT_TRUE(mentions(refusal_of(nvrtc_12_1, 120, 12000), {"CUDA 12.1"}));
  EXPECT_TRUE(mentions(refusal_of({12000, {90}}, 90, 12000), {"older than 12.1"}));
}

}  // namespace
}  // namespace knap::test

#endif
