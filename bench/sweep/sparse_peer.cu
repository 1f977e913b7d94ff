#include <cusparse.h>

#include <algorithm>
#include <cmath>

#include "../cub_scratch.cuh"
#include "family_peers.hpp"

namespace knap::bench::nvcc {
namespace {

void check_sparse(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS) throw std::runtime_error(cusparseGetErrorString(status));
}

}  // namespace

double sparse_product(const float* entries, const int* columns, const int* offsets, int rows,
                      int width, int size, const float* vector, float* out) {
  static cusparseHandle_t handle = nullptr;
  if (handle == nullptr) check_sparse(cusparseCreate(&handle));
  check_sparse(cusparseSetStream(handle, stream));
  const float one = 1, zero = 0;
  double best = INFINITY;
  for (const cusparseSpMVAlg_t algorithm : {CUSPARSE_SPMV_CSR_ALG1, CUSPARSE_SPMV_CSR_ALG2}) {
    cusparseConstSpMatDescr_t matrix;
    cusparseConstDnVecDescr_t x;
    cusparseDnVecDescr_t y;
    check_sparse(cusparseCreateConstCsr(&matrix, rows, width, size, offsets, columns, entries,
                                        CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                                        CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
    check_sparse(cusparseCreateConstDnVec(&x, width, vector, CUDA_R_32F));
    check_sparse(cusparseCreateDnVec(&y, rows, out, CUDA_R_32F));
    const auto call = [&](auto function, auto last) {
      check_sparse(function(handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix, x, &zero, y,
                            CUDA_R_32F, algorithm, last));
    };
    size_t bytes = 0;
    call(cusparseSpMV_bufferSize, &bytes);
    void* memory = scratch.allocate(bytes + 1);
    call(cusparseSpMV_preprocess, memory);
    check(cudaStreamSynchronize(stream));
    best = std::min(best, timed([&] { call(cusparseSpMV, memory); }));
    check_sparse(cusparseDestroySpMat(matrix));
    check_sparse(cusparseDestroyDnVec(x));
    check_sparse(cusparseDestroyDnVec(y));
  }
  return best;
}

}  // namespace knap::bench::nvcc
