#include "drivers/cuda/tensor_maps.hpp"

namespace knap::cuda {

CUtensorMap tensor_map_for(const emitter::Argument& argument, std::span<const uint64_t> words) {
  constexpr size_t max_rank = 5;
  const auto form = std::bit_cast<ir::BoxForm>(argument.box_form);
  const std::span view = words.subspan(argument.word);
  if (form.rank > max_rank || form.outer_dimension + 1 >= form.rank || form.element_size == 0 ||
      view.size() <= size_t{2} * form.rank)
    throw SystemError("a kernel's tensor map is corrupt");

  // CUDA lists the dimensions from the last to the first.
  std::array<cuuint64_t, max_rank> extents{}, strides{};
  std::array<cuuint32_t, max_rank> box{1, 1, 1, 1, 1};
  constexpr std::array<cuuint32_t, max_rank> steps{1, 1, 1, 1, 1};
  for (int d = 0; d < form.rank; ++d) {
    extents[form.rank - 1 - d] = view[1 + 2 * d];
    strides[form.rank - 1 - d] = view[2 + 2 * d] * form.element_size;
  }
  box[0] = form.row_bytes / form.element_size;
  box[form.rank - 1 - form.outer_dimension] = form.rows;
  const CUtensorMapDataType type = form.element_size == 1   ? CU_TENSOR_MAP_DATA_TYPE_UINT8
                                   : form.element_size == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16
                                   : form.element_size == 4 ? CU_TENSOR_MAP_DATA_TYPE_UINT32
                                                            : CU_TENSOR_MAP_DATA_TYPE_UINT64;
  // No swizzle is 0, and those of 32, 64 and 128 bytes follow.
  const auto swizzle = static_cast<CUtensorMapSwizzle>(std::countr_zero(form.row_bytes / 16U));

  static const auto encode = Api::get().tensor_map_encoder();
  CUtensorMap map;
  Api::get().check(
      encode(&map, type, form.rank, std::bit_cast<void*>(view[0]), extents.data(), &strides[1],
             box.data(), steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle,
             CU_TENSOR_MAP_L2_PROMOTION_L2_256B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE),
      "describing a view's boxes");
  return map;
}

}  // namespace knap::cuda
