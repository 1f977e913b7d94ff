// A small neural network whose products are cuBLAS's and whose activation is knap's. All three
// steps are on the program's own stream and memory, with no copy and no wait between them.
#include <cublas_v2.h>
#include <cuda_runtime.h>

#include <cstdio>
#include <knap/knap.hpp>

using namespace knap;

const Kernel relu{"relu", [](View<float> x) { x[item_id()] = max(x[item_id()], 0.0F); }};

void require(int status) {
  if (status != 0) throw std::runtime_error("CUDA or cuBLAS gave error " + std::to_string(status));
}

int main() try {
  constexpr int n = 2048;
  const Device dev = Device::open("cuda");
  cudaStream_t own_stream = nullptr;
  cublasHandle_t blas = nullptr;
  float* hidden = nullptr;
  require(cudaStreamCreateWithFlags(&own_stream, cudaStreamNonBlocking));
  require(cublasCreate(&blas));
  require(cublasSetStream(blas, own_stream));
  require(cudaMalloc(&hidden, sizeof(float) * n * n));

  const Stream stream = native::wrap_cuda_stream(dev, own_stream);
  const auto multiply = [&](const float* a, const float* b, float* product) {
    const float one = 1, zero = 0;
    require(
        cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b, n, a, n, &zero, product, n));
  };
  const auto sign_of = [](Index i) { return select(i % 2 == 0, 1.0F, -1.0F); };
  const auto input =
      evaluate(generate(dev, {n, n}, [&](Index row, Index) { return sign_of(row); }));
  const auto weights = evaluate(generate(dev, {n, n}, [](Index, Index) { return Var<float>(1); }));
  const auto output = dev.alloc<float>(n, n);
  dev.compile(relu, Items{n * n});  // or compiling would give the first product time to finish

  multiply(native::pointer(input, stream), native::pointer(weights, stream), hidden);
  stream.launch(relu, Items{n * n}, native::wrap(dev, hidden, n * n));
  multiply(hidden, native::pointer(weights, stream), native::pointer(output, stream));

  const auto is_right = [](auto out, auto in) { return cast<int>(out == max(in, 0.0F) * (n * n)); };
  const int right = sum(transform(output, input, is_right), stream);
  std::printf("%d of %d outputs are right\n", right, n * n);
  return right == n * n ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
