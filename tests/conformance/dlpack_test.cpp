#include <dlpack/dlpack.h>

#include "runtime/devices/device_state.hpp"
#include "support/conformance.hpp"
#include "support/slow_store.hpp"

namespace knap::test {
namespace {

#define SKIP_ON_VULKAN()                                    \
  if (dev.knap_state().driver->api == runtime::Api::vulkan) \
  GTEST_SKIP() << "DLPack has no form for Vulkan's memory"

TEST_P(Conformance, ATensorKeepsASpansShapeAndMemory) {
  SKIP_ON_VULKAN();
  const int64_t before = dev.memory_used();
  DLManagedTensor* tensor =
      to_dlpack(dev.upload(counting<int16_t>(12)).reshape(3, 4).reversed().transposed());
  const DLTensor& plain = tensor->dl_tensor;
  const Dialect dialect = dev.target().dialect;
  EXPECT_EQ(plain.device.device_type, dialect == Dialect::cuda ? kDLCUDA
                                      : dialect == Dialect::opencl || dialect == Dialect::spirv
                                          ? kDLOpenCL
                                          : kDLCPU);
  EXPECT_EQ(std::tuple(plain.dtype.code, plain.dtype.bits, plain.dtype.lanes),
            std::tuple(kDLInt, 16, 1));
  EXPECT_EQ(std::vector(plain.shape, plain.shape + plain.ndim), (std::vector<int64_t>{4, 3}));
  EXPECT_EQ(std::vector(plain.strides, plain.strides + 2), (std::vector<int64_t>{1, -4}));
  {
    const Span<int16_t, 2> back = from_dlpack<int16_t, 2>(dev, tensor);
    EXPECT_EQ(back.download(), (std::vector<int16_t>{8, 4, 0, 9, 5, 1, 10, 6, 2, 11, 7, 3}));
    EXPECT_EQ(dev.memory_used(), before + 24);
  }
  dev.synchronize();
  EXPECT_EQ(dev.memory_used(), before);
}

TEST_P(Conformance, ATensorMayRunBackwardsAsCuPyWritesIt) {
  SKIP_ON_VULKAN();
  DLManagedTensor* tensor = to_dlpack(dev.upload(counting<int>(6)).reshape(2, 3).reversed());
  tensor->dl_tensor.strides[0] = static_cast<uint64_t>(-12) / sizeof(int);
  EXPECT_EQ((from_dlpack<int, 2>(dev, tensor).download()), (std::vector{3, 4, 5, 0, 1, 2}));
}

TEST_P(Conformance, ATensorForAStreamComesAfterTheWorkOnItsMemory) {
  SKIP_ON_VULKAN();
  const SlowStore store(*this);
  const Stream consumer = dev.stream();
  const auto x = dev.zeros<int>(64);
  for (int value : {1, 2}) {  // the first round compiles
    store(dev.main_stream(), x, value);
    EXPECT_EQ(sum(from_dlpack<int>(dev, to_dlpack(x, consumer)), consumer), 64 * value);
  }
}

TEST_P(Conformance, ATensorOfAnotherKindIsRefusedAndLeftWithItsOwner) {
  const auto x = dev.zeros<float>(2, 3);
  if (dev.knap_state().driver->api == runtime::Api::vulkan) {
    EXPECT_ERROR_HERE(to_dlpack(x), dev.name(), "native::vulkan");
    return;
  }
  DLManagedTensor* tensor = to_dlpack(x);
  DLTensor& plain = tensor->dl_tensor;
  const auto with = [&](auto& field, auto value, auto check) {
    const auto usual = std::exchange(field, value);
    check();
    field = usual;
  };
  EXPECT_ERROR_HERE((from_dlpack<double, 2>(dev, tensor)), "tensor is float32", "span is float64");
  EXPECT_ERROR_HERE(from_dlpack<float>(dev, tensor), "float32 of rank 2", "float32 of rank 1");
  with(plain.device, DLDevice{kDLCUDA, 77}, [&] {
    EXPECT_ERROR_HERE((from_dlpack<float, 2>(dev, tensor)), "on cuda:77", "on " + dev.name());
  });
  with(plain.dtype.lanes, 4,
       [&] { EXPECT_ERROR_HERE((from_dlpack<float, 2>(dev, tensor)), "in 4 lanes"); });
  with(plain.shape[0], -2,
       [&] { EXPECT_ERROR_HERE((from_dlpack<float, 2>(dev, tensor)), "-2 x 3"); });
  with(plain.strides[0], INT64_MIN,
       [&] { EXPECT_ERROR_HERE((from_dlpack<float, 2>(dev, tensor)), "strides"); });
  with(plain.strides[0], 0,
       [&] { EXPECT_ERROR_HERE((from_dlpack<float, 2>(dev, tensor)), "broadcast"); });
  with(plain.byte_offset, 2,
       [&] { EXPECT_ERROR_HERE((from_dlpack<float, 2>(dev, tensor)), "aligned"); });
  plain.strides = nullptr;
  EXPECT_EQ((from_dlpack<float, 2>(dev, tensor).download()), std::vector<float>(6));

  auto* read_only = to_dlpack<DLManagedTensorVersioned>(Span<const float, 2>(x));
  EXPECT_ERROR_HERE((from_dlpack<float, 2>(dev, read_only)), "read-only");
  EXPECT_EQ((from_dlpack<const float, 2>(dev, read_only).size()), 6);
}

TEST_P(Conformance, ATensorMayBeBroadcastOrEmptyOrOfAnyNumbers) {
  SKIP_ON_VULKAN();
  DLManagedTensor* tensor = to_dlpack(dev.upload({1, 2, 3}).reshape(1, 3));
  tensor->dl_tensor.shape[0] = 1000;
  tensor->dl_tensor.strides[0] = 0;
  const auto rows = from_dlpack<const int, 2>(dev, tensor);
  EXPECT_EQ(sum(rows), 6000);
  EXPECT_EQ(rows.col(1).download(), std::vector(1000, 2));
  EXPECT_EQ((from_dlpack<int, 2>(dev, to_dlpack(dev.alloc<int>(0, 7))).extent(1)), 7);

  const auto code_of = [&]<class T>(T) {
    DLManagedTensor* one = to_dlpack(dev.zeros<T>(1));
    const DLDataType type = one->dl_tensor.dtype;
    EXPECT_EQ(from_dlpack<T>(dev, one).size(), 1);
    return std::pair<int, int>(type.code, type.bits);
  };
  EXPECT_EQ(code_of(uint8_t()), (std::pair<int, int>(kDLUInt, 8)));
  EXPECT_EQ(code_of(float16()), (std::pair<int, int>(kDLFloat, 16)));
  EXPECT_EQ(code_of(bfloat16()), (std::pair<int, int>(kDLBfloat, 16)));
  EXPECT_EQ(code_of(std::complex<double>()), (std::pair<int, int>(kDLComplex, 128)));
  EXPECT_EQ(code_of(bool()), std::pair(6, 8));
}

TEST_P(Conformance, ATensorOfRankZeroIsOneElement) {
  SKIP_ON_VULKAN();
  DLManagedTensor* tensor = to_dlpack(dev.upload({7, 8}).slice(1, 2));
  tensor->dl_tensor.ndim = 0;
  tensor->dl_tensor.shape = tensor->dl_tensor.strides = nullptr;
  EXPECT_EQ(from_dlpack<int>(dev, tensor).download(), std::vector{8});
}

#undef SKIP_ON_VULKAN

}  // namespace
}  // namespace knap::test
