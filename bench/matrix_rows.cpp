// Matrix products against cuBLAS, and attention against cuDNN. Through OpenCL and Vulkan, the peer
// has the same data in arrays of its own.
#include <cublasLt.h>
#include <cublas_v2.h>
#include <fmt/format.h>

#include <knap/expressions.hpp>
#include <knap/matmul.hpp>
#include <knap/native.hpp>

#include "altered_device.hpp"
#include "flash_attention.hpp"
#include "gpt2/model.hpp"
#include "harness.hpp"
#include "manual/gemm_tutorial.hpp"
#include "matrix_work.hpp"
#include "python_peers.hpp"
#include "target/target_info.hpp"
#include "tiled_gemm.hpp"

namespace knap::bench {
namespace {

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

struct Cublas {
  static const Cublas& get() {
    static const Cublas& one = *new Cublas;
    return one;
  }

  Cublas() {
    check(cublasCreate(&handle));
    check(cublasSetStream(handle, stream));
    check(cublasSetWorkspace(handle, native::pointer(workspace), workspace.size()));
  }

  Device dev = Device::open("cuda");
  cudaStream_t stream = native::cuda(dev.main_stream());
  Buffer<uint8_t> workspace = dev.alloc<uint8_t>(32 << 20);
  cublasHandle_t handle = nullptr;
};

template <class T>
constexpr cudaDataType_t cuda_type = std::same_as<T, bfloat16>  ? CUDA_R_16BF
                                     : std::same_as<T, float16> ? CUDA_R_16F
                                     : std::same_as<T, float>   ? CUDA_R_32F
                                     : std::same_as<T, double>  ? CUDA_R_64F
                                     : std::same_as<T, int8_t>  ? CUDA_R_8I
                                                                : CUDA_R_32I;

// cuBLAS reads matrices column by column, so it is asked for the transpose of the product.
template <class T, class Result>
void cublas_gemm(const Gemm<T, Result>& g, bool allows_tf32) {
  using Sum = detail::ProductOf<T>;
  const Sum one = 1, zero = 0;
  const auto [batch, rows, cols, depth, layout] = g.sizes;
  const bool is_a_turned = layout[0] == 't', is_b_turned = layout[1] == 't';
  const cublasComputeType_t compute = allows_tf32                 ? CUBLAS_COMPUTE_32F_FAST_TF32
                                      : std::same_as<Sum, float>  ? CUBLAS_COMPUTE_32F
                                      : std::same_as<Sum, double> ? CUBLAS_COMPUTE_64F
                                                                  : CUBLAS_COMPUTE_32I;
  const cublasOperation_t of_b = is_b_turned ? CUBLAS_OP_T : CUBLAS_OP_N,
                          of_a = is_a_turned ? CUBLAS_OP_T : CUBLAS_OP_N;
  const int a_pitch = is_a_turned ? rows : depth, b_pitch = is_b_turned ? depth : cols;
  const auto *a = native::pointer(g.a), *b = native::pointer(g.b);
  check(batch == 1 ? cublasGemmEx(Cublas::get().handle, of_b, of_a, cols, rows, depth, &one, b,
                                  cuda_type<T>, b_pitch, a, cuda_type<T>, a_pitch, &zero,
                                  native::pointer(g.c), cuda_type<Result>, cols, compute,
                                  CUBLAS_GEMM_DEFAULT)
                   : cublasGemmStridedBatchedEx(
                         Cublas::get().handle, of_b, of_a, cols, rows, depth, &one, b, cuda_type<T>,
                         b_pitch, g.b.size() / batch, a, cuda_type<T>, a_pitch, g.a.size() / batch,
                         &zero, native::pointer(g.c), cuda_type<Result>, cols, g.c.size() / batch,
                         batch, compute, CUBLAS_GEMM_DEFAULT));
}

template <class T, class Result>
Row beside_cublas(std::string name, GemmSizes sizes, bool allows_tf32,
                  std::function<std::function<void()>(const Gemm<T, Result>&)> make) {
  return {std::move(name), [=](const Device& dev) {
            const Device& cuda = Cublas::get().dev;
            const Gemm<T, Result> ours(dev, sizes), theirs(cuda, sizes);
            const std::function<void()> work = make(ours);
            const auto peer = [&] { cublas_gemm(theirs, allows_tf32); };
            work();
            peer();
            require_close(ours.c, theirs.c, allows_tf32 || sizeof(Result) == 2 ? 0.01 : 1e-4);
            return race(in_a_run(dev, work), "cuBLAS", in_a_run(cuda, peer), 11);
          }};
}

template <class T, class Result = T>
Row matmul_row(std::string_view type, GemmSizes sizes) {
  const bool allows_tf32 = type == "tf32";
  return beside_cublas<T, Result>(fmt::format("matmul_{}_{}", type, sizes.name()), sizes,
                                  allows_tf32, [=](const Gemm<T, Result>& g) {
                                    return [&g, allows_tf32] { g.run({.tf32 = allows_tf32}); };
                                  });
}

Row own_gemm_row(int side) {
  return beside_cublas<bfloat16, bfloat16>(
      fmt::format("tiled_gemm_{}", side), {1, side, side, side}, false, [](const auto& g) {
        return
            [&g, gemm = example::tiled_gemm<bfloat16, float, bfloat16>(
                     g.dev, {128, 256, 64, 4, 256})] { gemm(g.a.row(0), g.b.row(0), g.c.row(0)); };
      });
}

Row tutorial_row(const tutorial::GemmStep& step) {
  return beside_cublas<bfloat16, bfloat16>(fmt::format("tutorial_gemm_{}", step.name),
                                           {1, 4096, 4096, 4096}, false, [step](const auto& g) {
                                             return [&g, step] {
                                               step.run(g.dev, g.a.row(0), g.b.row(0), g.c.row(0));
                                             };
                                           });
}

/// The path of the cards before and after Hopper.
Result with_warp_unit(const Device& dev) {
  return matmul_row<bfloat16>("bf16", {1, 4096, 4096, 4096})
      .run(altered(dev, "-warp", [](Features& has) { has.matrix_unit = MatrixUnit::warp; }));
}

/// DistilGPT2's shapes with random weights: a prompt, and then the likeliest `tokens`.
template <class T>
Row gpt2_row(std::string_view type, int prompt, int tokens) {
  return {fmt::format("gpt2_{}_{}_then_{}", type, prompt, tokens), [=](const Device& dev) {
            const example::Gpt2<T> model(
                dev, {6, 12, 768, 50257, 1024}, [](auto&, const auto& shape) {
                  std::vector<float> values =
                      random_floats(shape[0] * (shape.size() > 1 ? shape[1] : 1), 1);
                  for (float& each : values) each = (each - 0.5F) / 16;
                  return values;
                });
            const auto text = evaluate(iota<int64_t>(dev, prompt + tokens));
            const auto ours = [&] {
              for (int first = 0, end = prompt; end < prompt + tokens; first = end++)
                argmax(model.logits_after(text.slice(first, end), first), text.slice(end, end + 1));
            };
            const std::string call = fmt::format(
                "gpt2(torch.{}, {}, {})", sizeof(T) == 2 ? "float16" : "float32", prompt, tokens);
            return race(
                in_a_run(dev, ours, 1), "PyTorch, eager",
                [&] { return time_in_torch({1, 1, 1, 1}, call); }, 5);
          }};
}

/// A transformer's first dense layer. cuBLASLt fuses the bias and the GELU, but cannot add after
/// them.
Result dense_layer(const Device& dev) {
  constexpr int rows = 8192, cols = 3072, depth = 768;
  const Cublas& blas = Cublas::get();
  const Gemm<bfloat16, bfloat16> g(dev, {1, rows, cols, depth, "nt"});
  const auto bias = random_array<bfloat16>(dev, cols, 3),
             rest = random_array<bfloat16>(dev, g.c.size(), 4);
  const auto out = dev.alloc<bfloat16>(rows, cols);
  const auto ours = [&] {
    const auto gelu = [](auto x, auto residual) {
      return cast<bfloat16>(0.5F * x * (1 + tanh(0.7978846F * (x + 0.044715F * x * x * x))) +
                            residual);
    };
    copy(transform(matmul(g.a.row(0), g.b.row(0)) + bias, rest.reshape(rows, cols), gelu), out,
         Math::fast);
  };

  cublasLtMatmulDescOpaque_t operation{};
  std::array<cublasLtMatrixLayoutOpaque_t, 3> layouts{};
  cublasLtMatmulPreferenceOpaque_t preference{};
  check(cublasLtMatmulDescInit(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  const auto set = [&]<class T>(cublasLtMatmulDescAttributes_t which, const T& value) {
    check(cublasLtMatmulDescSetAttribute(&operation, which, static_cast<const void*>(&value),
                                         sizeof(T)));
  };
  set(CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_T);
  set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_GELU_BIAS);
  set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, native::pointer(bias));
  auto& [of_b, of_a, of_c] = layouts;
  check(cublasLtMatrixLayoutInit(&of_b, CUDA_R_16BF, depth, cols, depth));
  check(cublasLtMatrixLayoutInit(&of_a, CUDA_R_16BF, depth, rows, depth));
  check(cublasLtMatrixLayoutInit(&of_c, CUDA_R_16BF, cols, rows, cols));
  check(cublasLtMatmulPreferenceInit(&preference));
  const size_t room = blas.workspace.size();
  check(cublasLtMatmulPreferenceSetAttribute(&preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                             &room, sizeof(room)));
  auto* const handle = reinterpret_cast<cublasLtHandle_t>(blas.handle);
  std::array<cublasLtMatmulHeuristicResult_t, 8> algorithms{};
  int count = 0;
  check(cublasLtMatmulAlgoGetHeuristic(handle, &operation, &of_b, &of_a, &of_c, &of_c, &preference,
                                       algorithms.size(), algorithms.data(), &count));
  const Span<bfloat16> result = g.c.reshape(g.c.size());
  const auto peer = [&](int algorithm) {
    return in_a_run(dev, [&, algorithm] {
      const float one = 1, zero = 0;
      check(cublasLtMatmul(
          handle, &operation, &one, native::pointer(g.b), &layouts[0], native::pointer(g.a),
          &layouts[1], &zero, native::pointer(g.c), &layouts[2], native::pointer(g.c), &layouts[2],
          &algorithms[algorithm].algo, native::pointer(blas.workspace), room, blas.stream));
      result += rest;
    });
  };
  const int best = std::ranges::min(std::views::iota(0, count), {},
                                    [&](int each) { return median_of(peer(each), 3); });
  ours();
  require_close(out, g.c.row(0), 0.02);
  return race(in_a_run(dev, ours), "cuBLASLt, and a kernel for the residual", peer(best), 11);
}

Row attention_row(int width, bool is_causal, bool is_own = false) {
  return {
      fmt::format("{}attention_{}{}", is_own ? "tiled_" : "", width, is_causal ? "_causal" : ""),
      [=](const Device& dev) {
        const std::array<int64_t, 4> shape{4, 32, 4096, width};
        const auto array = [&](uint32_t seed) {
          return random_array<bfloat16>(dev, int64_t{4} * 32 * 4096 * width, seed)
              .reshape(4, 32, 4096, width);
        };
        const auto q = array(1), k = array(2), v = array(3), out = array(4);
        const auto flash = example::flash_attention<bfloat16>(dev, {128, 128, width, 3, 256});
        const auto heads = [&](const Span<bfloat16, 4>& a) { return a.reshape(128, 4096, width); };
        const auto ours = [&] {
          if (is_own) return flash(heads(q), heads(k), heads(v), heads(out));
          copy(attention(q, k, v, {.causal = is_causal}), out);
        };
        ours();
        const auto last = [](const Span<bfloat16, 4>& a) { return a.row(3).row(31); };
        const auto seen = generate(dev, {4096, 4096}, [=](auto i, auto j) {
          return is_causal ? j <= i : Var<bool>(true);
        });
        const auto weights = evaluate(
            select(seen, exp(matmul(last(q), last(k).transposed()) / std::sqrt(width)), 0.0F));
        const auto totals = reduce_rows(weights, 0.0F, std::plus<>{}).reshape(4096, 1);
        require_close(last(out),
                      Span<bfloat16, 2>(
                          evaluate(cast<bfloat16>(matmul(weights / totals, cast<float>(last(v)))))),
                      0.02);
        const std::string call =
            fmt::format("cudnn_attention(x.shape, {})", is_causal ? "True" : "False");
        return race(
            in_a_run(dev, ours, 1), "cuDNN, through PyTorch",
            [&] { return time_in_torch(shape, call); }, 11);
      }};
}

}  // namespace

std::vector<Row> matrix_rows(const Device& dev) {
  std::vector<Row> rows;
  for (const int side : {4096, 8192}) {
    for (const char* layout : {"nn", "nt", "tn", "tt"}) {
      rows.push_back(matmul_row<bfloat16>("bf16", {1, side, side, side, layout}));
      rows.push_back(matmul_row<float16>("f16", {1, side, side, side, layout}));
    }
  }
  for (const GemmSizes& sizes : std::vector<GemmSizes>{{1, 1024, 1024, 1024},
                                                       {1, 8192, 3072, 768},
                                                       {1, 16, 8192, 8192},
                                                       {1, 512, 512, 65536},
                                                       {1, 4000, 4000, 4000},
                                                       {256, 256, 256, 256},
                                                       {1, 4097, 4097, 4097},
                                                       {1, 1, 8192, 8192},
                                                       {1, 1, 8192, 8192, "nt"},
                                                       {1, 100, 4096, 14336, "nt"},
                                                       {1, 2048, 2048, 2048},
                                                       {1, 1500, 2504, 3000},
                                                       {1, 300, 304, 304},
                                                       {1, 100'000, 64, 64},
                                                       {1, 64, 64, 1'000'000, "tn"},
                                                       {10'000, 32, 32, 32}})
    rows.push_back(matmul_row<bfloat16>("bf16", sizes));
  for (const char* layout : {"nn", "nt"}) {
    const GemmSizes large_square{1, 4096, 4096, 4096, layout};
    rows.push_back(matmul_row<float>("f32", large_square));
    rows.push_back(matmul_row<float>("tf32", large_square));
    rows.push_back(matmul_row<double>("f64", large_square));
    rows.push_back(matmul_row<int8_t, int32_t>("i8", large_square));
  }
  for (const GemmSizes& sizes : std::vector<GemmSizes>{
           {1, 1000, 1000, 1000}, {1, 8, 3072, 768}, {1, 1, 50257, 768, "nt"}, {100'000, 4, 4, 4}})
    rows.push_back(matmul_row<float>("f32", sizes));
  for (const auto& [prompt, tokens] : {std::pair{1000, 1}, {1, 100}})
    rows.insert(rows.end(),
                {gpt2_row<float>("f32", prompt, tokens), gpt2_row<float16>("f16", prompt, tokens)});
  if (matrix_unit_of(dev.target()) != MatrixUnit::warpgroup) return rows;
  for (const tutorial::GemmStep& step : tutorial::gemm_steps) rows.push_back(tutorial_row(step));
  rows.insert(rows.end(), {own_gemm_row(4096),
                           own_gemm_row(8192),
                           {"dense_layer", dense_layer},
                           {"matmul_by_warps", with_warp_unit},
                           attention_row(128, false, true)});
  for (const int width : {64, 128})
    rows.insert(rows.end(), {attention_row(width, false), attention_row(width, true)});
  return rows;
}

}  // namespace knap::bench
