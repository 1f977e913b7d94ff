// DLPack's structures. They are declared here because the DLPack header in Debian 12 predates
// version 1.
#pragma once

#include <cstdint>

namespace knap::dlpack {

// NOLINTNEXTLINE(performance-enum-size): the format fixes it
enum class DeviceType : int32_t {
  cpu = 1,
  cuda = 2,
  cuda_host = 3,
  opencl = 4,
  vulkan = 7,
  cuda_managed = 13
};

enum class TypeCode : uint8_t {
  signed_integer = 0,
  unsigned_integer = 1,
  ieee_float = 2,
  brain_float = 4,
  complex = 5,
  boolean = 6
};

struct Type {
  TypeCode code;
  uint8_t bits;
  uint16_t lanes;

  bool operator==(const Type&) const = default;
};

struct Tensor {
  void* data;
  DeviceType device_type;
  int32_t device_number;
  int32_t rank;
  Type type;
  int64_t* extents;
  /// In elements. Null means row-major with no gaps.
  int64_t* strides;
  uint64_t byte_offset;
};

/// DLManagedTensor.
struct Managed {
  Tensor tensor;
  void* context;
  void (*deleter)(Managed*);
};

/// DLManagedTensorVersioned.
struct Versioned {
  static constexpr uint64_t read_only = 1;

  uint32_t major;
  uint32_t minor;
  void* context;
  void (*deleter)(Versioned*);
  uint64_t flags;
  Tensor tensor;
};

}  // namespace knap::dlpack
