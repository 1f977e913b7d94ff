// The figures are those that `clinfo` prints for each GPU. Intel's driver for CPUs has subgroups of
// every size, so it can run the kernels.
#include "support/profiles.hpp"

#ifdef KNAP_WITH_OPENCL
#include <fmt/format.h>

#include <cstring>
#include <map>

#include "drivers/opencl/api.hpp"
// This needs the version that the header above sets.
#include <CL/cl_ext.h>

namespace knap::test {
namespace {

template <class T, class... More>
std::string answer(T first, More... more) {
  const std::array<T, 1 + sizeof...(More)> all{first, static_cast<T>(more)...};
  return {reinterpret_cast<const char*>(all.data()), sizeof(all)};
}

struct OpenClProfile {
  std::map<cl_device_info, std::string> answers;
  /// Goes before the source of each kernel that uses subgroups.
  std::string prelude = {};
  /// Empty for the true driver's name.
  std::string platform = {};

  void say(cl_device_info what, const std::string& text) { answers[what] = text + '\0'; }
};

constexpr std::string_view wide_atomics = "cl_khr_int64_base_atomics cl_khr_int64_extended_atomics";

OpenClProfile gpu(const std::string& name, cl_uint vendor, cl_uint units, size_t group,
                  size_t parameters) {
  OpenClProfile profile{{{CL_DEVICE_TYPE, answer<cl_device_type>(CL_DEVICE_TYPE_GPU)},
                         {CL_DEVICE_HOST_UNIFIED_MEMORY, answer<cl_bool>(CL_FALSE)},
                         {CL_DEVICE_VENDOR_ID, answer(vendor)},
                         {CL_DEVICE_MAX_COMPUTE_UNITS, answer(units)},
                         {CL_DEVICE_MAX_WORK_GROUP_SIZE, answer(group)},
                         {CL_DEVICE_MAX_WORK_ITEM_SIZES, answer(group, group, group)},
                         {CL_DEVICE_MAX_PARAMETER_SIZE, answer(parameters)},
                         {CL_DEVICE_LOCAL_MEM_SIZE, answer<cl_ulong>(65536)}}};
  profile.say(CL_DEVICE_NAME, name);
  return profile;
}

// AMD's built-in functions, in terms of Intel's extension.
constexpr std::string_view amd_built_ins = R"(
#define reqd_work_group_size(x, y, z) reqd_work_group_size(x, y, z), intel_reqd_sub_group_size({})
#define __builtin_amdgcn_fence(order, scope)
#define __builtin_amdgcn_wave_barrier() sub_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define __builtin_amdgcn_uicmp(a, b, not_equal) sub_group_reduce_add((ulong)(a != b) << get_sub_group_local_id())
#define __builtin_amdgcn_ds_bpermute(bytes, value) intel_sub_group_shuffle(value, (bytes) / 4)
)";

OpenClProfile rocm(const std::string& name, cl_uint units, cl_uint lanes) {
  OpenClProfile profile = gpu(name, 0x1002, units, 1024, 1024);
  profile.answers[CL_DEVICE_MAX_WORK_GROUP_SIZE] = answer<size_t>(256);
  profile.answers[CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD] = answer<size_t>(1024);
  profile.answers[CL_DEVICE_WAVEFRONT_WIDTH_AMD] = answer(lanes);
  profile.say(CL_DEVICE_VERSION, "OpenCL 2.0 ");
  profile.say(CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 2.0 ");
  profile.say(CL_DRIVER_VERSION, "3614.0 (HSA1.1,LC)");
  profile.say(CL_DEVICE_IL_VERSION, "");
  profile.say(CL_DEVICE_EXTENSIONS,
              fmt::format("cl_khr_fp64 {} cl_amd_device_attribute_query", wide_atomics));
  profile.prelude = fmt::format(amd_built_ins, lanes);
  return profile;
}

OpenClProfile neo(const std::string& name, cl_uint units, size_t group, bool is_integrated,
                  bool has_double) {
  OpenClProfile profile = gpu(name, 0x8086, units, group, 2048);
  profile.answers[CL_DEVICE_HOST_UNIFIED_MEMORY] = answer<cl_bool>(is_integrated);
  profile.answers[CL_DEVICE_SUB_GROUP_SIZES_INTEL] = answer<size_t>(8, 16, 32);
  profile.answers[CL_DEVICE_ATOMIC_FENCE_CAPABILITIES] =
      answer<cl_device_atomic_capabilities>(0x7F);
  profile.say(CL_DEVICE_VERSION, "OpenCL 3.0 NEO ");
  profile.say(CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 1.2 ");
  profile.say(CL_DRIVER_VERSION, "23.35.27191.42");
  profile.say(CL_DEVICE_IL_VERSION, "SPIR-V_1.2 ");
  profile.say(
      CL_DEVICE_EXTENSIONS,
      fmt::format(
          "{}{} cl_intel_subgroups cl_intel_required_subgroup_size cl_intel_spirv_subgroups",
          has_double ? "cl_khr_fp64 " : "", wide_atomics));
  return profile;
}

OpenClProfile rusticl() {
  OpenClProfile profile = gpu("AMD Radeon RX 6700 XT (radeonsi, navi22)", 0x1002, 40, 1024, 4096);
  profile.say(CL_DEVICE_VERSION, "OpenCL 3.0 ");
  profile.say(CL_DRIVER_VERSION, "24.0.5");
  profile.say(CL_DEVICE_EXTENSIONS, "cl_khr_byte_addressable_store cl_khr_il_program");
  profile.answers[CL_DEVICE_ATOMIC_FENCE_CAPABILITIES] = answer<cl_device_atomic_capabilities>(
      CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL |
      CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP);
  return profile;
}

OpenClProfile rusticl_on_cpu(const std::string& version) {
  OpenClProfile profile{.answers = {{CL_DEVICE_TYPE, answer<cl_device_type>(CL_DEVICE_TYPE_CPU)}},
                        .platform = "rusticl"};
  profile.say(CL_DRIVER_VERSION, version);
  return profile;
}

const OpenClProfile* opencl_profile = nullptr;
decltype(&clGetPlatformInfo) true_platform_info = nullptr;
decltype(&clGetDeviceInfo) true_device_info = nullptr;
decltype(&clCreateProgramWithSource) true_create_program = nullptr;
decltype(&clBuildProgram) true_build_program = nullptr;
decltype(&clGetKernelWorkGroupInfo) true_kernel_info = nullptr;

cl_int CL_API_CALL device_info(cl_device_id id, cl_device_info what, size_t room, void* value,
                               size_t* size) {
  const auto found = opencl_profile->answers.find(what);
  if (found == opencl_profile->answers.end()) return true_device_info(id, what, room, value, size);
  const std::string& bytes = found->second;
  if (size != nullptr) *size = bytes.size();
  if (value == nullptr) return CL_SUCCESS;
  if (room < bytes.size()) return CL_INVALID_VALUE;
  bytes.copy(static_cast<char*>(value), bytes.size());
  return CL_SUCCESS;
}

cl_int CL_API_CALL platform_info(cl_platform_id id, cl_platform_info what, size_t room, void* value,
                                 size_t* size) {
  if (what != CL_PLATFORM_NAME || opencl_profile->platform.empty())
    return true_platform_info(id, what, room, value, size);
  opencl_profile->platform.copy(static_cast<char*>(value), room);
  return CL_SUCCESS;
}

cl_program CL_API_CALL create_program(cl_context context, cl_uint, const char** texts,
                                      const size_t* sizes, cl_int* result) {
  const std::string text(texts[0], sizes[0]);
  const std::string whole =
      text.find("sub_group") != std::string::npos ? opencl_profile->prelude + text : text;
  const char* start = whole.c_str();
  return true_create_program(context, 1, &start, nullptr, result);
}

// The true driver's vectoriser is slow, and has faults. Without optimisation it emulates subgroups,
// but only for source text.
cl_int CL_API_CALL build_program(cl_program program, cl_uint count, const cl_device_id* devices,
                                 const char* flags, void(CL_CALLBACK* notify)(cl_program, void*),
                                 void* data) {
  size_t spirv_bytes = 0;
  opencl::Api::get().clGetProgramInfo(program, CL_PROGRAM_IL, 0, nullptr, &spirv_bytes);
  const std::string all = std::string(flags) + (spirv_bytes == 0 ? " -cl-opt-disable" : "");
  return true_build_program(program, count, devices, all.c_str(), notify, data);
}

// It then understates the largest group of some kernels.
cl_int CL_API_CALL kernel_info(cl_kernel kernel, cl_device_id id, cl_kernel_work_group_info what,
                               size_t room, void* value, size_t* size) {
  if (what != CL_KERNEL_WORK_GROUP_SIZE)
    return true_kernel_info(kernel, id, what, room, value, size);
  opencl_profile->answers.at(CL_DEVICE_MAX_WORK_ITEM_SIZES).copy(static_cast<char*>(value), room);
  return CL_SUCCESS;
}

}  // namespace

std::shared_ptr<void> stand_in_for_opencl(std::string_view profile) {
  static const auto& profiles = *new std::map<std::string_view, OpenClProfile>{
      {"mi210", rocm("gfx90a:sramecc+:xnack-", 104, 64)},
      {"rx7900", rocm("gfx1100", 48, 32)},
      {"a770", neo("Intel(R) Arc(TM) A770 Graphics", 512, 1024, false, false)},
      {"uhd630", neo("Intel(R) UHD Graphics 630", 24, 256, true, true)},
      {"rx6700-rusticl", rusticl()},
      {"cpu-rusticl-22", rusticl_on_cpu("22.3.6")},
      {"cpu-rusticl-25", rusticl_on_cpu("25.0.7")}};
  if (!profiles.contains(profile)) return nullptr;
  opencl_profile = &profiles.at(profile);
  auto& api = const_cast<opencl::Api&>(opencl::Api::get());
  true_platform_info = std::exchange(api.clGetPlatformInfo, platform_info);
  true_device_info = std::exchange(api.clGetDeviceInfo, device_info);
  true_create_program = std::exchange(api.clCreateProgramWithSource, create_program);
  true_build_program = std::exchange(api.clBuildProgram, build_program);
  true_kernel_info = std::exchange(api.clGetKernelWorkGroupInfo, kernel_info);
  return std::shared_ptr<opencl::Api>(&api, [](opencl::Api* own) {
    own->clGetPlatformInfo = true_platform_info;
    own->clGetDeviceInfo = true_device_info;
    own->clCreateProgramWithSource = true_create_program;
    own->clBuildProgram = true_build_program;
    own->clGetKernelWorkGroupInfo = true_kernel_info;
  });
}

}  // namespace knap::test

#else

std::shared_ptr<void> knap::test::stand_in_for_opencl(std::string_view) { return nullptr; }

#endif
