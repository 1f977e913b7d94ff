// `matmul`: its node, and the choice between tiles and simpler kernels.
#include "knap/detail/matmul.hpp"

#include "library/graph/computed_node.hpp"
#include "library/graph/epilogue.hpp"
#include "library/graph/formula.hpp"
#include "library/matmul/factors.hpp"
#include "library/matmul/gemm.hpp"
#include "library/matmul/gradients.hpp"
#include "library/tiles/engine.hpp"

namespace knap::library {
namespace {

/// The constants are the rank, and a bit for each leading dimension along which A is broadcast, and
/// B.
Scalars dot_product(const Formula& f) {
  const int rank = f.constant(0);
  std::array<Position, 2> at;
  for (int factor = 0; factor < 2; ++factor) {
    for (int d = 0; d < rank; ++d)
      at[factor].push_back((f.constant(1 + factor) >> d & 1) != 0 ? detail::ref_of(int64_t{0})
                                                                  : f.index(d).knap_ref());
  }
  const ScalarRef sum = detail::constant(ir::accumulator_of(f.layout_of(0).fields[0].type), 0);
  const int fixed_depth = f.constant(3);
  const auto add = [&](ScalarRef k) {
    at[0][rank - 1] = at[1][rank - 2] = k;
    const ScalarRef left = f.load(0, at[0])[0];
    detail::assign(sum, multiply_add(left, f.load(1, at[1])[0], sum));
  };
  for (int64_t k = 0; k < fixed_depth; ++k) add(detail::ref_of(k));
  if (fixed_depth > 0) return {sum};
  for (const auto& k : range(f.size(0))) add(k.knap_ref());
  return {sum};
}

/// Each element has a short loop of its own.
HostArray sums_by_items(const ArrayCall& call, const MatrixProduct& p, const Layout& total) {
  const int rank = p.out->span.rank;
  const auto broadcast = [&](const HostArray& factor) {
    int bits = 0;
    for (int d = 0; d < rank - 2; ++d) bits |= factor->span.extents[d] == 1 ? 1 << d : 0;
    return bits;
  };
  const int64_t depth = p.a->span.extents[rank - 1];
  return formula_array(
      call, total, extents_of(p.out), dot_product,
      {{p.a, p.b},
       {depth},
       {rank, broadcast(p.a), broadcast(p.b), depth <= 4 ? static_cast<int>(depth) : 0}});
}

/// Each element is a row of a reduction, which reads a matrix at the speed of memory in any layout.
HostArray sums_by_reduction(const ArrayCall& call, const MatrixProduct& p, const Layout& total,
                            const HostArray& destination) {
  const SourceLocation here = call.options;
  const int rank = p.out->span.rank;
  const auto terms = [&](const HostArray& factor, int own, int depth) {
    Extents shape = 1;
    Dimensions sources;
    for (int d = 0; d < rank; ++d) {
      if (p.out->span.extents[d] == 1) continue;
      shape.sizes[sources.size()] = p.out->span.extents[d];
      sources.push_back((d < rank - 2 || d == own) && factor->span.extents[d] > 1 ? d
                                                                                  : new_dimension);
    }
    if (sources.empty()) sources.push_back(new_dimension);
    shape.sizes[sources.size()] = factor->span.extents[depth];
    sources.push_back(depth);
    shape.rank = static_cast<int>(sources.size());
    return converted(remapped(factor, sources, shape, here), total, here);
  };
  const HostArray products =
      detail::transformed({terms(p.a, rank - 2, rank - 1), terms(p.b, rank - 1, rank - 2)},
                          scalar_operator(ScalarOp::mul, total), here);
  constexpr uint64_t zero = 0;
  const UntypedSpan sums =
      detail::reduce_array_rows(products, {&zero, true}, scalar_operator(ScalarOp::add, total),
                                total, destination, call.options);
  return destination != nullptr ? nullptr : span_of(sums.reshape(extents_of(p.out), here), total);
}

/// The choice depends on the shapes alone, so reproducible results are the same on every device.
void compute_product(const ArrayCall& call, const MatrixProduct& p) {
  const int rank = p.out->span.rank;
  const int64_t rows = p.out->span.extents[rank - 2], cols = p.out->span.extents[rank - 1];
  const int64_t depth = p.a->span.extents[rank - 1];
  const Layout& total = layout_for({ir::accumulator_of(p.a->layout->fields[0].type)});
  HostArray sums;
  if (depth <= 4 || (depth <= 32 && std::min(rows, cols) < 16)) {
    sums = sums_by_items(call, p, total);
  } else if ((std::min(rows, cols) == 1 || rows * cols <= 64) && rank < detail::max_rank) {
    const bool is_direct = is_accumulator(p.epilogue) &&
                           p.out->layout->fields[0].type == total.fields[0].type &&
                           p.out->is_flat();
    sums = sums_by_reduction(call, p, total, is_direct ? flat(p.out, call.options) : nullptr);
  } else {
    multiply_by_tiles(call, p);
  }
  if (sums != nullptr) copy_elements(call, epilogue_of(p.epilogue, sums, call.options), p.out);
}

/// The inputs are the two factors, which have one rank, and the epilogue.
struct ProductNode final : ComputedNode<ProductNode> {
  static constexpr NodeKind properties{
      .name = "matmul", .must_be_stored = true, .has_epilogue = true};

  void compute(const ArrayCall& call, const HostArray& given) const {
    const SourceLocation here = call.options;
    const HostArray out = shaped_destination(given, here);
    if (out == nullptr || may_clobber(out, {inputs[2], true}))
      return copy_elements(call, stored(call), given);
    compute_product(call, {safe_to_read(call, inputs[0], out), safe_to_read(call, inputs[1], out),
                           rearranged(inputs[2], as_matrices, here),
                           rearranged(out, as_matrices, here), allows_tf32});
  }

  std::vector<HostArray> gradients(const ArrayCall& call, const tape::Backward& from) const {
    return product_gradients(call, from, rearranged(from.gradients[0], as_matrices, call.options),
                             allows_tf32);
  }

  /// Gives the result the dimensions that vectors have lost.
  Dimensions as_matrices;
  bool allows_tf32 = false;
};

/// The factor with new leading dimensions up to `rank`. A vector lies along `vector_dimension`.
HostArray as_factor(const HostArray& a, int rank, int vector_dimension, SourceLocation here) {
  Dimensions sources(static_cast<size_t>(rank), new_dimension);
  for (int d = 0; d < a->span.rank; ++d)
    sources[a->span.rank == 1 ? vector_dimension : rank - a->span.rank + d] = d;
  return rearranged(with_fused_epilogue(a, here), sources, here);
}

}  // namespace
}  // namespace knap::library

namespace knap::detail {

using namespace library;

HostArray matrix_product(const HostArray& given_a, const HostArray& given_b, const Layout& result,
                         bool allows_tf32, SourceLocation here) {
  const int rank = std::max({given_a->span.rank, given_b->span.rank, 2});
  HostArray a = as_factor(given_a, rank, rank - 1, here),
            b = as_factor(given_b, rank, rank - 2, here);
  const Sizes &left = a->span.extents, &right = b->span.extents;
  if (left[rank - 1] != right[rank - 2]) {
    const bool fits_turned = given_b->span.rank > 1 && left[rank - 1] == right[rank - 1];
    ir::fail(here,
             "arrays of {} and {} elements do not multiply, since the first has {} columns and the "
             "second {} rows; {}",
             describe_shape(given_a), describe_shape(given_b), left[rank - 1], right[rank - 2],
             fits_turned ? "the second would fit transposed"
                         : fmt::format("a second with {} rows would fit", left[rank - 1]));
  }
  if (a->layout->fields[0].type == Scalar::boolean) {
    a = converted(a, layout_of<uint8_t>(), here);
    b = converted(b, layout_of<uint8_t>(), here);
  }

  Extents shape = 1;
  Dimensions as_matrices;
  int kept = 0;
  for (int d = 0; d < rank; ++d) {
    if (d < rank - 2 && left[d] != right[d] && left[d] != 1 && right[d] != 1) {
      ir::fail(here,
               "arrays of {} and {} elements do not multiply; before their last two dimensions, "
               "each pair of extents must be equal or include a 1",
               describe_shape(given_a), describe_shape(given_b));
    }
    const bool is_lost =
        (d == rank - 2 && given_a->span.rank == 1) || (d == rank - 1 && given_b->span.rank == 1);
    as_matrices.push_back(is_lost ? new_dimension : kept);
    if (!is_lost)
      shape.sizes[kept++] = d == rank - 1 || (d < rank - 2 && left[d] == 1) ? right[d] : left[d];
  }
  shape.rank = std::max(kept, 1);
  check_extents(shape, here);
  const auto node =
      new_node<ProductNode>(result, shape, {a, b, accumulator_array(result, shape, here)});
  node->as_matrices = std::move(as_matrices);
  node->allows_tf32 = allows_tf32 && a->layout->fields[0].type == Scalar::f32;
  return finished(node, here);
}

}  // namespace knap::detail
