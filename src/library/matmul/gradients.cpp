#include "library/matmul/gradients.hpp"

#include "knap/detail/axes.hpp"
#include "knap/detail/matmul.hpp"
#include "library/graph/formula.hpp"
#include "library/graph/output.hpp"

namespace knap::library {
namespace {

HostArray turned(const HostArray& a, SourceLocation here) {
  Dimensions order = dimensions_below(a->span.rank);
  std::swap(order.end()[-1], order.end()[-2]);
  return rearranged(a, order, here);
}

/// Multiplies matrices whose forward pass had factors of one type. A gradient may be too small for
/// `half`, so those products take `tf32`, which has the same precision.
class Products {
 public:
  Products(const ArrayCall& call, const Layout& forward, bool allows_tf32)
      : total(layout_for({ir::accumulator_of(forward.fields[0].type)})),
        here_(call.options),
        factor_(forward.fields[0].type == Scalar::f16 ? total : forward),
        allows_tf32_(allows_tf32 || forward.fields[0].type == Scalar::f16) {}

  HostArray operator()(const HostArray& a, const HostArray& b) const {
    return detail::matrix_product(converted(a, factor_, here_), converted(b, factor_, here_), total,
                                  allows_tf32_, here_);
  }

  /// The leading dimensions in which `shape` has 1, and the factors more, join the product's depth.
  HostArray summed_to(const Extents& shape, const HostArray& a, const HostArray& b) const {
    const int rows = shape.rank - 2, cols = shape.rank - 1;
    Dimensions kept, folded, restored;
    for (int d = 0; d < rows; ++d) {
      const bool is_folded = shape[d] == 1 && a->span.extents[d] != 1;
      restored.push_back(is_folded ? new_dimension : static_cast<int>(kept.size()));
      (is_folded ? folded : kept).push_back(d);
    }
    const auto first = static_cast<int>(kept.size());
    const Seams seams = all_seams(static_cast<int>(folded.size()) + 1) << first;
    kept.insert(kept.end(), folded.begin(), folded.end());
    kept.insert(kept.end(), {rows, cols});
    restored.insert(restored.end(), {first, first + 1});
    const auto deepened = [&](const HostArray& factor) {
      return merged(rearranged(factor, kept, here_), seams, here_);
    };
    const HostArray product = (*this)(turned(deepened(turned(a, here_)), here_), deepened(b));
    return folded.empty() ? product : rearranged(product, restored, here_);
  }

  const Layout& total;

 private:
  const SourceLocation here_;
  const Layout& factor_;
  const bool allows_tf32_;
};

// The arrays of an attention are (batch, the keys' heads, heads that share those, length, width).

HostArray with_heads_grouped(const HostArray& memory, int64_t groups) {
  UntypedSpan span = memory->span;
  const detail::Sizes extents = span.extents, strides = span.strides;
  span.rank = 5;
  for (int d = 1; d < 4; ++d) {
    span.extents[d + 1] = extents[d];
    span.strides[d + 1] = strides[d];
  }
  span.extents[1] = groups;
  span.extents[2] /= groups;
  span.strides[1] *= span.extents[2];
  return span_of(span, *memory->layout);
}

Position start_of_row(const Formula& f) {
  return {f.index(0).knap_ref(), f.index(1).knap_ref(), f.index(2).knap_ref(),
          f.index(3).knap_ref()};
}

/// The size is the first key that the first query does not see.
Var<bool> is_seen(const Formula& f) { return f.index(4) < f.size(0) + f.index(3); }

template <class T>
struct Softmax {
  static Var<T> own(const Formula& f, size_t input) { return as<T>(f.own(input).value[0]); }
  static Var<T> of_row(const Formula& f, size_t input) {
    return as<T>(f.load(input, start_of_row(f))[0]);
  }
  static Var<T> scale(const Formula& f) { return as<T>(f.load(0, 0)[0]); }

  /// Each formula's inputs are the scale, an array with an element for each query and key, and
  /// more.
  static Scalars score(const Formula& f) {
    return detail::scalars_of(
        select(is_seen(f), scale(f) * own(f, 1), -std::numeric_limits<T>::infinity()));
  }
  static Scalars weight(const Formula& f) {
    return detail::scalars_of(select(own(f, 1) == -std::numeric_limits<T>::infinity(), T{},
                                     exp(own(f, 1) - of_row(f, 2))));
  }
  static Scalars share(const Formula& f) {
    return detail::scalars_of(select(of_row(f, 2) == T{}, T{}, own(f, 1) / of_row(f, 2)));
  }
  static Scalars score_gradient(const Formula& f) {
    return detail::scalars_of(scale(f) * own(f, 1) * (own(f, 2) - of_row(f, 3)));
  }
};

/// The scores are computed again, for a bounded number of queries at a time.
template <class T>
std::vector<HostArray> attention_gradients_in(const ArrayCall& call, const tape::Backward& from,
                                              bool is_causal, T scale) {
  const SourceLocation here = call.options;
  const Products product(call, *from.kept[0]->layout, false);
  const Layout& total = product.total;
  std::vector<HostArray> shares;
  for (const HostArray& each : from.kept)
    shares.push_back(call.allocate(total, extents_of(each), true));
  const detail::Sizes& of_queries = from.kept[0]->span.extents;
  const int64_t groups = from.kept[1]->span.extents[1], keys = from.kept[1]->span.extents[2],
                queries = of_queries[2];
  if (keys == 0) return shares;
  const auto grouped = [&](const HostArray& a) {
    return with_heads_grouped(tape::as_operand(call, a), groups);
  };
  const HostArray k = grouped(from.kept[1]), v = grouped(from.kept[2]),
                  gradient = grouped(from.gradients[0]);
  const int64_t at_a_time =
      std::max<int64_t>((int64_t{1} << 26) / (of_queries[0] * of_queries[1] * keys), 16);
  for (int64_t first = 0; first < queries; first += at_a_time) {
    const auto part = [&](const HostArray& a) {
      Extents shape = extents_of(a);
      shape.sizes[3] = std::min(at_a_time, queries - first);
      return span_of(a->span.tile({0, 0, 0, first, 0}, shape, here), *a->layout);
    };
    const auto formula = [&](Scalars (*body)(const Formula&), std::vector<HostArray> inputs) {
      inputs.insert(inputs.begin(), detail::host_value(total, &scale));
      const Extents shape = extents_of(inputs[1]);
      return formula_array(call, total, shape, body,
                           {std::move(inputs), {is_causal ? keys - queries + first + 1 : keys}});
    };
    const auto by_row = [&](const HostArray& a, ScalarOp op, T start) {
      return span_of(detail::reduce_array_rows(a, {&start, true}, scalar_operator(op, total), total,
                                               nullptr, call.options),
                     total);
    };
    const auto add_to = [&](size_t operand, const HostArray& a, const HostArray& b) {
      if (!from.is_wanted[operand]) return;
      const HostArray sums = grouped(shares[operand]);
      detail::copy_array(
          detail::transformed({sums, product.summed_to(extents_of(sums), turned(a, here), b)},
                              scalar_operator(ScalarOp::add, total), here),
          sums, nullptr, call.options);
    };
    const HostArray q = part(grouped(from.kept[0])), g = part(gradient);
    const HostArray raw = call.evaluated(product(q, turned(k, here)));
    const HostArray scores = formula(Softmax<T>::score, {raw});
    const HostArray weights =
        formula(Softmax<T>::weight,
                {scores, by_row(scores, ScalarOp::max, -std::numeric_limits<T>::infinity())});
    copy_elements(call, formula(Softmax<T>::share, {weights, by_row(weights, ScalarOp::add, 0)}),
                  raw);
    const HostArray& p = raw;
    add_to(2, p, g);
    const HostArray slopes = call.evaluated(product(g, turned(v, here)));
    const HostArray mean =
        by_row(detail::transformed({p, slopes}, scalar_operator(ScalarOp::mul, total), here),
               ScalarOp::add, 0);
    copy_elements(call, formula(Softmax<T>::score_gradient, {p, slopes, mean}), slopes);
    add_to(1, slopes, q);
    if (from.is_wanted[0])
      detail::copy_array(product(slopes, k), part(grouped(shares[0])), nullptr, call.options);
  }
  return shares;
}

}  // namespace

std::vector<HostArray> product_gradients(const ArrayCall& call, const tape::Backward& from,
                                         const HostArray& gradient, bool allows_tf32) {
  const HostArray &a = from.kept[0], &b = from.kept[1];
  const Products product(call, *a->layout, allows_tf32);
  return {product.summed_to(extents_of(a), gradient, turned(b, call.options)),
          product.summed_to(extents_of(b), turned(a, call.options), gradient)};
}

std::vector<HostArray> attention_gradients(const ArrayCall& call, const tape::Backward& from,
                                           bool is_causal, double scale) {
  if (from.kept[0]->layout->fields[0].type == Scalar::f64)
    return attention_gradients_in(call, from, is_causal, scale);
  return attention_gradients_in(call, from, is_causal, static_cast<float>(scale));
}

}  // namespace knap::library
