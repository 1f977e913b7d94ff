// Matrix products on a CPU, against the faster of OpenBLAS and oneDNN.
#include <cblas.h>
#include <omp.h>

#include <oneapi/dnnl/dnnl.hpp>

#include "matrix_work.hpp"
#include "runtime/memory/memory.hpp"
#include "target/target_info.hpp"

#include <knap/native.hpp>

namespace knap::bench {
namespace {

template <class T>
std::function<void()> by_onednn(const Gemm<T, float>& g) {
  using dnnl::memory;
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  const auto wrapped = [&]<class U>(const Span<U, 3>& m, char layout) {
    const memory::desc form({m.extent(1), m.extent(2)},
                            sizeof(U) == 2 ? memory::data_type::bf16 : memory::data_type::f32,
                            layout == 't' ? memory::format_tag::ba : memory::format_tag::ab);
    return memory(form, engine, native::pointer(m));
  };
  const memory a = wrapped(g.a, g.sizes.layout[0]), b = wrapped(g.b, g.sizes.layout[1]),
               c = wrapped(g.c, 'n');
  const dnnl::matmul product(
      dnnl::matmul::primitive_desc(engine, a.get_desc(), b.get_desc(), c.get_desc()));
  return [=, stream = dnnl::stream(engine)]() mutable {
    product.execute(stream, {{DNNL_ARG_SRC, a}, {DNNL_ARG_WEIGHTS, b}, {DNNL_ARG_DST, c}});
    stream.wait();
  };
}

template <class T>
void by_openblas(const Gemm<T, T>& g) {
  const auto [batch, rows, cols, depth, layout] = g.sizes;
  const auto call = [&, rows = rows, cols = cols, depth = depth, layout = layout](auto gemm) {
    const bool is_a_turned = layout[0] == 't', is_b_turned = layout[1] == 't';
    gemm(CblasRowMajor, is_a_turned ? CblasTrans : CblasNoTrans,
         is_b_turned ? CblasTrans : CblasNoTrans, rows, cols, depth, 1, native::pointer(g.a),
         is_a_turned ? rows : depth, native::pointer(g.b), is_b_turned ? depth : cols, 0,
         native::pointer(g.c), cols);
  };
  if constexpr (std::same_as<T, float>) {
    call(cblas_sgemm);
  } else {
    call(cblas_dgemm);
  }
}

template <class T>
Row cpu_matmul_row(std::string_view type, GemmSizes sizes) {
  return {fmt::format("matmul_{}_{}", type, sizes.name()), [=](const Device& dev) {
            const int threads = detail::host_threads(dev.knap_state());
            openblas_set_num_threads(threads);
            omp_set_num_threads(threads);
            const Gemm<T, detail::ProductOf<T>> ours(dev, sizes), theirs(dev, sizes);
            std::vector<std::pair<std::string, std::function<void()>>> peers;
            if constexpr (sizeof(T) > 2)
              peers.emplace_back("OpenBLAS", [&] { by_openblas(theirs); });
            if constexpr (sizeof(T) < 8) peers.emplace_back("oneDNN", by_onednn(theirs));
            ours.run();
            Result worst;
            for (const auto& [name, peer] : peers) {
              peer();
              require_close(ours.c, theirs.c, 1e-4);
              const Result result = race_on_cpu(on_host([&] {
                                                  ours.run();
                                                  dev.synchronize();
                                                }),
                                                name, on_host(peer), 7);
              if (worst.peer.empty() || result.peer_ms / result.ms < worst.peer_ms / worst.ms)
                worst = result;
            }
            return worst;
          }};
}

}  // namespace

std::vector<Row> cpu_matrix_rows(const Device& dev) {
  std::vector<Row> rows;
  for (const GemmSizes& sizes : std::vector<GemmSizes>{{1, 2048, 2048, 2048},
                                                       {1, 2048, 2048, 2048, "nt"},
                                                       {1, 2048, 2048, 2048, "tn"},
                                                       {1, 1001, 1001, 1001},
                                                       {1, 300, 300, 300},
                                                       {1, 4096, 768, 768},
                                                       {1, 16, 4096, 4096},
                                                       {1, 1, 4096, 4096},
                                                       {1, 1, 4096, 4096, "nt"},
                                                       {1, 100'000, 64, 64}})
    rows.push_back(cpu_matmul_row<float>("f32", sizes));
  rows.push_back(cpu_matmul_row<double>("f64", {1, 1500, 1500, 1500}));
  if (matrix_unit_of(dev.target()) != MatrixUnit::amx) return rows;
  for (const char* layout : {"nn", "nt"})
    rows.push_back(cpu_matmul_row<bfloat16>("bf16", {1, 2048, 2048, 2048, layout}));
  return rows;
}

}  // namespace knap::bench
