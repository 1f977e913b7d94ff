#include "runtime/devices/device_state.hpp"
#include "support/conformance.hpp"
#include "support/slow_store.hpp"

#ifdef KNAP_WITH_CUDA
#include "drivers/cuda/api.hpp"
#endif
#ifdef KNAP_WITH_OPENCL
#include "drivers/opencl/api.hpp"
#endif
#ifdef KNAP_WITH_VULKAN
#include "drivers/vulkan/api.hpp"
#endif

namespace knap::test {
namespace {

using runtime::Api;

#define SKIP_UNLESS_API(...)                                                          \
  if (std::ranges::count(std::array{__VA_ARGS__}, dev.knap_state().driver->api) == 0) \
  GTEST_SKIP() << "this is for another API than that of " << dev.name()

/// The same memory, as if it were someone else's.
Span<int> wrapped_again(const Device& dev, const Span<int>& own) {
  if (dev.knap_state().driver->api != Api::opencl)
    return native::wrap(dev, native::pointer(own), own.size());
  const auto [buffer, offset] = native::opencl(own);
  return native::wrap<int>(dev, buffer).slice(offset / 4, offset / 4 + own.size());
}

TEST_P(Conformance, AHostPointerIsUsedInPlace) {
  SKIP_UNLESS_API(Api::host);
  std::vector<int> host = counting<int>(1003);
  const Span<int> middle = native::wrap(dev, host.data() + 1, 1001);
  const Span<const int> all = native::wrap(dev, std::as_const(host).data(), host.size());
  EXPECT_EQ(native::pointer(middle.slice(4, 9)), &host[5]);
  launch(Kernel{"negate", [](View<int> x) { x[item_id()] *= -1; }}, Items{1001}, middle);
  EXPECT_EQ(host, tabulate<int>(1003, [](int i) { return i == 1002 ? i : -i; }));
  host[0] = 7;
  EXPECT_EQ(all.read(0), 7);

  const Buffer<int> own = dev.alloc<int>(3);
  std::fill_n(native::pointer(own), 3, 5);
  EXPECT_EQ(sum(own), 15);
}

TEST_P(Conformance, TwoWrapsOfTheSameMemoryAreKnownToOverlap) {
  SKIP_UNLESS_API(Api::host, Api::cuda, Api::opencl);
  const Buffer<int> own = dev.upload(counting<int>(5000));
  const Span<int> again = wrapped_again(dev, own);
  copy(reverse(wrapped_again(dev, own)), again);
  EXPECT_EQ(again.download(), tabulate<int>(5000, [](int i) { return 4999 - i; }));
  dev.main_stream().copy(own.slice(0, 4999), again.slice(1, 5000));
  EXPECT_EQ(own.download(), tabulate<int>(5000, [](int i) { return i == 0 ? 4999 : 5000 - i; }));
}

TEST_P(Conformance, AnOwnerOutlivesTheWorkOnItsMemory) {
  SKIP_UNLESS_API(Api::host, Api::cuda);
  const SlowStore store(*this);
  const Stream stream = dev.stream();
  const Buffer<int> own = dev.zeros<int>(64);
  int* const data = native::pointer(own);
  dev.synchronize();
  std::optional<int> seen;
  {
    const native::Owner owner(data, [&](int*) { seen = own.read(63); });  // on the main stream
    const Span<int> borrowed = native::wrap(dev, data, 64, owner);
    store(stream, borrowed.slice(0, 64), 9);
    EXPECT_FALSE(seen);
  }
  stream.synchronize();
  EXPECT_EQ(seen, 9);
}

TEST_P(Conformance, WhatCannotBeWrappedIsRefused) {
  const Api api = dev.knap_state().driver->api;
  const Buffer<int> own = dev.zeros<int>(4);
  std::array<int, 4> host{};
  if (api == Api::host || api == Api::cuda) {
    int* const data = native::pointer(own);
    EXPECT_ERROR_HERE(native::wrap(dev, data, -1), "extents -1");
    EXPECT_ERROR_HERE(native::wrap(dev, data, INT64_MAX), "cannot have the extents");
    EXPECT_ERROR_HERE(native::wrap<int>(dev, nullptr, 1), "null");
    EXPECT_ERROR_HERE(native::wrap(dev, reinterpret_cast<double*>(data + 1), 1), "aligned to 8");
    EXPECT_EQ(sum(native::wrap<int>(dev, nullptr, 0)), 0);
  } else {
    EXPECT_ERROR_HERE(native::wrap(dev, host.data(), 4), dev.name(), "has no pointers");
    EXPECT_ERROR_HERE(native::pointer(own), dev.name(), "has no pointers");
  }
  if (api == Api::cuda) {
    EXPECT_ERROR_HERE(native::wrap(dev, host.data(), 4), "CUDA did not allocate");
    EXPECT_ERROR_HERE(native::wrap(dev, native::pointer(own), int64_t{1} << 42), "smaller than");
  } else {
    EXPECT_ERROR_HERE(native::wrap_cuda_stream(dev, nullptr), "no CUDA streams");
    EXPECT_ERROR_HERE(native::cuda(dev), dev.name(), "no CUDA context");
  }
  if (api != Api::vulkan) {
    EXPECT_ERROR_HERE(native::vulkan(own), "no Vulkan buffers");
  }
}

#ifdef KNAP_WITH_CUDA
TEST_P(Conformance, ACallersCudaStreamMayBeDestroyedOnceItIsDropped) {
  SKIP_UNLESS_API(Api::cuda);
  const cuda::Api& api = cuda::Api::get();
  const cuda::ContextGuard bound(api, native::cuda(dev).context);
  const SlowStore store(*this);
  const Buffer<int> x = dev.zeros<int>(64);
  for (int round = 1; round < 100; ++round) {
    CUstream theirs = nullptr;
    ASSERT_EQ(api.cuStreamCreate(&theirs, CU_STREAM_NON_BLOCKING), CUDA_SUCCESS);
    {
      const Stream stream = native::wrap_cuda_stream(dev, theirs);
      EXPECT_EQ(native::cuda(stream), theirs);
      EXPECT_EQ(&native::wrap_cuda_stream(dev, theirs).knap_state(), &stream.knap_state());
      store(stream, x, round);
      api.cuMemsetD8Async(std::bit_cast<CUdeviceptr>(native::pointer(x, stream)), 0, 4, theirs);
    }
    api.cuStreamDestroy(theirs);
    ASSERT_EQ(x.slice(0, 2).download(), (std::vector{0, round}));
  }
  EXPECT_EQ(native::cuda(native::wrap_cuda_stream(dev, nullptr)), CU_STREAM_LEGACY);
  EXPECT_ERROR_HERE(native::wrap_cuda_stream(dev, CU_STREAM_PER_THREAD), "in each thread");
}
#endif

#ifdef KNAP_WITH_OPENCL
TEST_P(Conformance, KnapWorksInACallersOpenClContextAndQueue) {
  SKIP_UNLESS_API(Api::opencl);
  const opencl::Api& api = opencl::Api::get();
  const auto function = [&]<class F>(F*, const char* name) { return api.library.find<F*>(name); };
  const auto release_queue = function(decltype (&clReleaseCommandQueue)(), "clReleaseCommandQueue");
  const auto part_of = function(decltype (&clCreateSubBuffer)(), "clCreateSubBuffer");
  cl_device_id id = native::opencl(dev).device;
  cl_context context = api.clCreateContext(nullptr, 1, &id, nullptr, nullptr, nullptr);
  cl_command_queue queue = api.clCreateCommandQueue(context, id, 0, nullptr);
  std::vector<int> host = counting<int>(4096);
  cl_mem buffer = api.clCreateBuffer(context, CL_MEM_READ_WRITE, 4 * host.size(), nullptr, nullptr);
  const cl_buffer_region second_half{8192, 8192};
  cl_mem part = part_of(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &second_half, nullptr);
  EXPECT_ERROR_HERE(native::wrap<int>(dev, buffer), "another context", "wrap_opencl_device");
  EXPECT_ERROR_HERE(native::wrap_opencl_queue(dev, queue), "another context");

  const Device theirs = native::wrap_opencl_device({context, id});
  EXPECT_EQ(theirs, native::wrap_opencl_device({context, id}));
  EXPECT_EQ(native::opencl(theirs).context, context);
  const Span<int> whole = native::wrap<int>(theirs, buffer);
  const Span<int> half = native::wrap<int>(theirs, part);
  api.clReleaseMemObject(part);
  EXPECT_EQ(native::opencl(half).buffer, buffer);
  EXPECT_EQ(native::opencl(half.slice(1, 2)).offset, 8196U);
  {
    const Stream stream = native::wrap_opencl_queue(theirs, queue);
    EXPECT_EQ(native::opencl(stream), queue);
    api.clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 4 * host.size(), host.data(), 0, nullptr,
                             nullptr);
    copy(reverse(whole.slice(2048, 4096)), half, stream);
    int first = 0;
    api.clEnqueueReadBuffer(queue, buffer, CL_TRUE, 8192, 4, &first, 0, nullptr, nullptr);
    EXPECT_EQ(first, 4095);
    fill(whole.slice(0, 2048), -1, stream);
  }
  release_queue(queue);
  api.clReleaseMemObject(buffer);
  EXPECT_EQ(whole.download(), tabulate<int>(4096, [](int i) { return i < 2048 ? -1 : 6143 - i; }));

  if (cl_command_queue loose =
          api.clCreateCommandQueue(context, id, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, nullptr)) {
    EXPECT_ERROR_HERE(native::wrap_opencl_queue(theirs, loose), "out of order");
    release_queue(loose);
  }
}
#endif

#ifdef KNAP_WITH_VULKAN
TEST_P(Conformance, ACallersVulkanCommandsRunBetweenKnaps) {
  SKIP_UNLESS_API(Api::vulkan);
  const vulkan::Api& api = vulkan::Api::get();
  const native::VulkanDevice handles = native::vulkan(dev);
  const Buffer<int> x = dev.zeros<int>(64);
  const native::VulkanBuffer place = native::vulkan(x.slice(8, 16));
  EXPECT_EQ(place.address - native::vulkan(x).address, 32U);

  const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                     .pNext = nullptr,
                                     .flags = 0,
                                     .queueFamilyIndex = handles.queue_family};
  VkCommandBufferAllocateInfo one{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, nullptr,
                                  VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
  VkCommandBuffer commands = nullptr;
  ASSERT_EQ(api.vkCreateCommandPool(handles.device, &pool, nullptr, &one.commandPool), VK_SUCCESS);
  ASSERT_EQ(api.vkAllocateCommandBuffers(handles.device, &one, &commands), VK_SUCCESS);
  const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr, 0,
                                       nullptr};
  const VkMemoryBarrier after{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
                              VK_ACCESS_TRANSFER_WRITE_BIT};
  api.vkBeginCommandBuffer(commands, &begin);
  api.vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                           VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 1, &after, 0, nullptr, 0, nullptr);
  api.vkCmdFillBuffer(commands, place.buffer, place.offset, 32, 100);
  api.vkEndCommandBuffer(commands);

  const SlowStore store(*this);
  store(dev.main_stream(), x, 1);
  const native::VulkanQueue queue = native::vulkan(dev.main_stream());
  const VkSubmitInfo submission{
      VK_STRUCTURE_TYPE_SUBMIT_INFO, nullptr, 0, nullptr, nullptr, 1, &commands, 0, nullptr};
  {
    const std::lock_guard lock(*queue.mutex);
    ASSERT_EQ(api.vkQueueSubmit(queue.queue, 1, &submission, nullptr), VK_SUCCESS);
  }
  EXPECT_EQ(sum(x), 56 + 800);
  api.vkDestroyCommandPool(handles.device, one.commandPool, nullptr);
}
#endif

#undef SKIP_UNLESS_API

}  // namespace
}  // namespace knap::test
