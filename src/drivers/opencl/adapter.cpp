#include "drivers/opencl/adapter.hpp"

#include <CL/cl_ext.h>
#include <fmt/format.h>

#include <algorithm>

#include "target/target_info.hpp"
#include "target/targets.hpp"

namespace knap::opencl {

using Kind = runtime::Candidate::Kind;

namespace {

std::vector<Adapter> find_adapters() {
  const Api& api = Api::get();
  cl_uint count = 0;
  api.clGetPlatformIDs(0, nullptr, &count);
  std::vector<cl_platform_id> platforms(count);
  if (count > 0) check(api.clGetPlatformIDs(count, platforms.data(), nullptr), "listing platforms");
  std::vector<Adapter> adapters;
  for (cl_platform_id platform : platforms) {
    if (api.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS)
      continue;
    std::vector<cl_device_id> ids(count);
    check(api.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, ids.data(), nullptr),
          "listing devices");
    for (cl_device_id id : ids) adapters.push_back({platform, id});
  }
  if (adapters.empty()) throw SystemError("OpenCL has no devices; install a driver, or PoCL");
  std::ranges::stable_sort(adapters, {}, &Adapter::kind);
  return adapters;
}

Version version_of(const Adapter& adapter) {
  return {std::atoi(adapter.text(CL_DRIVER_VERSION).c_str()), 0};
}

Exactness exactness_of(cl_device_fp_config config, cl_device_fp_config needed_for_full) {
  const auto has = [&](cl_device_fp_config wanted) { return (config & wanted) == wanted; };
  if (!has(CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST)) return Exactness::none;
  return has(needed_for_full) ? Exactness::full : Exactness::basic;
}

}  // namespace

const std::vector<Adapter>& Adapter::all() {
  static const auto& adapters = *new std::vector<Adapter>(find_adapters());
  return adapters;
}

template <class T>
std::vector<T> Adapter::list(cl_device_info what) const {
  size_t bytes = 0;
  if (Api::get().clGetDeviceInfo(id, what, 0, nullptr, &bytes) != CL_SUCCESS || bytes == 0)
    return {};
  std::vector<T> values(bytes / sizeof(T));
  check(Api::get().clGetDeviceInfo(id, what, bytes, values.data(), nullptr), "inspecting a device");
  return values;
}

std::string Adapter::text(cl_device_info what) const {
  const std::vector<char> letters = list<char>(what);
  return {letters.begin(), std::ranges::find(letters, '\0')};
}

bool Adapter::has(std::string_view extension) const {
  return (" " + text(CL_DEVICE_EXTENSIONS) + " ").find(fmt::format(" {} ", extension)) !=
         std::string::npos;
}

Kind Adapter::kind() const {
  if ((info<cl_device_type>(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) == 0) return Kind::software;
  return info<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY) != 0 ? Kind::integrated_gpu : Kind::gpu;
}

bool Adapter::is_pocl() const { return text(CL_DEVICE_VERSION).find("PoCL") != std::string::npos; }

bool Adapter::is_rusticl() const {
  std::array<char, 256> name{};
  Api::get().clGetPlatformInfo(platform, CL_PLATFORM_NAME, name.size() - 1, name.data(), nullptr);
  return std::string_view(name.data()) == "rusticl";
}

std::string Adapter::problem(Dialect dialect) const {
  const auto lacks = [&](std::string_view what) {
    return fmt::format("{} does not have {}", text(CL_DEVICE_NAME), what);
  };
  if (text(CL_DEVICE_VERSION) < "OpenCL 1.2") return lacks("OpenCL 1.2");
  if (info<cl_bool>(CL_DEVICE_COMPILER_AVAILABLE) == 0) return lacks("a compiler");
  if (text(CL_DEVICE_PROFILE) != "FULL_PROFILE" && !has("cles_khr_int64"))
    return lacks("64-bit integers");
  // It shares old lavapipe's faults, which knap can avoid only in GLSL.
  if (kind() == Kind::software && is_rusticl() && version_of(*this).first < 25)
    return "rusticl before Mesa 25 gives wrong results on a CPU; use a later one, or cpu";
  const bool takes_spirv = text(CL_DEVICE_IL_VERSION).find("SPIR-V") != std::string::npos &&
                           info<cl_uint>(CL_DEVICE_ADDRESS_BITS) == 64;
  return dialect == Dialect::spirv && !takes_spirv ? lacks("SPIR-V; open it as opencl") : "";
}

// A CPU's caches are coherent, and AMD's own compiler has a built-in fence.
DeviceFence Adapter::device_fence() const {
  using enum DeviceFence;
  if (kind() == Kind::software || is_amds()) return built_in;
  if (text(CL_DEVICE_VERSION) < "OpenCL 3.0")
    return text(CL_DEVICE_OPENCL_C_VERSION) >= "OpenCL C 2.0" ? opencl_2 : none;
  constexpr cl_device_atomic_capabilities needed =
      CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_SCOPE_DEVICE;
  return (info<cl_device_atomic_capabilities>(CL_DEVICE_ATOMIC_FENCE_CAPABILITIES) & needed) ==
                 needed
             ? opencl_3
             : none;
}

bool Adapter::is_amds() const {
  return has("cl_amd_device_attribute_query") && kind() != Kind::software;
}

std::string Adapter::drawback(Dialect dialect) const {
  if (kind() == Kind::software) return "";
  // An Intel compute unit has 8 lanes, and another vendor's about 64.
  const cl_uint fewest_units = has("cl_intel_subgroups") ? 49 : 5;
  if (kind() == Kind::integrated_gpu && info<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS) < fewest_units)
    return "it is a small integrated GPU";
  return target(dialect, "").subgroup_size == 1 ? "knap has no subgroups through this driver" : "";
}

// Only PTX, AMD's own compiler and Intel's extensions can fix the subgroup size before compiling.
void Adapter::find_subgroups(Target& target) const {
  Features& features = edit_info(target).features;
  if (has("cl_nv_device_attribute_query") &&
      info<cl_uint>(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) >= 6) {
    features.has_ordered_atomics = info<cl_uint>(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) >= 7;
    if (info<cl_uint>(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) >= 8)
      features.matrix_unit = MatrixUnit::warp;
    target.subgroup_size = 32;
    edit_info(target).isa = Isa::ptx;
    features.groups_progress = true;
    features.has_float_atomics = features.has_atomic_f32_add =
        features.atomic_add_flushes_denormals = true;
  } else if (is_amds() && text(CL_DRIVER_VERSION).find(",LC)") != std::string::npos) {
    // "LC" marks the compiler that is built on Clang, and so has AMD's built-in functions.
    target.subgroup_size = static_cast<int>(info<cl_uint>(CL_DEVICE_WAVEFRONT_WIDTH_AMD));
    edit_info(target).isa = Isa::amdgcn;
  } else if (has("cl_intel_subgroups") && has("cl_intel_required_subgroup_size") &&
             kind() != Kind::software) {
    for (const size_t size : list<size_t>(CL_DEVICE_SUB_GROUP_SIZES_INTEL)) {
      if (size <= 16) target.subgroup_size = std::max(target.subgroup_size, static_cast<int>(size));
    }
  }
}

void Adapter::identify_driver(Target& target) const {
  const Vendor vendor = vendor_of_pci_id(info<cl_uint>(CL_DEVICE_VENDOR_ID));
  const Version version = version_of(*this);
  if (kind() != Kind::software && (vendor != Vendor::nvidia || has("cl_nv_device_attribute_query")))
    set_driver(target, vendor);
  if (kind() == Kind::software && has("cl_intel_subgroups")) set_driver(target, Vendor::intel_cpu);
  if (is_pocl()) set_driver(target, Vendor::pocl, version);
  // rusticl drives several vendors' GPUs, which keep their own policies.
  if (is_rusticl())
    edit_info(target).workarounds = workarounds_for(target.dialect, Vendor::rusticl, version);
}

Target Adapter::target(Dialect dialect, std::string name) const {
  Target target = targets::portable_target(dialect, std::move(name));
  // AMD answers the standard question with the size that it prefers.
  const std::vector<size_t> of_amd =
      is_amds() ? list<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD) : std::vector<size_t>();
  const size_t largest_group =
      of_amd.empty() ? info<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE) : of_amd[0];
  target.max_group_size = static_cast<int>(
      std::min<size_t>({1024, largest_group, list<size_t>(CL_DEVICE_MAX_WORK_ITEM_SIZES).at(0)}));
  target.max_shared_bytes = static_cast<int64_t>(info<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE));
  target.has_double = has("cl_khr_fp64");
  target.has_64_bit_atomics =
      has("cl_khr_int64_base_atomics") && has("cl_khr_int64_extended_atomics");
  TargetLimits& limits = edit_info(target).limits;
  limits.max_argument_bytes = static_cast<int64_t>(info<size_t>(CL_DEVICE_MAX_PARAMETER_SIZE));
  if (dialect == Dialect::spirv)  // SPIR-V allows at most 255 parameters
    limits.max_argument_bytes = std::min<int64_t>(limits.max_argument_bytes, int64_t{255} * 8);
  // Other drivers may count a dimension's threads in 32 bits.
  if (!has("cl_nv_device_attribute_query")) limits.max_grid_x = UINT32_MAX / target.max_group_size;
  identify_driver(target);
  Features& features = edit_info(target).features;
  features.has_fma = (info<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_FMA) != 0;
  features.has_special_functions = kind() != Kind::software;
  features.f32 = exactness_of(info<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG),
                              CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT);
  if (dialect == Dialect::opencl || has("cl_intel_spirv_subgroups")) find_subgroups(target);
  if (dialect == Dialect::opencl && !takes_ptx(target)) features.device_fence = device_fence();
  return target;
}

}  // namespace knap::opencl
