// `attention`, by the method of FlashAttention (Dao and others, 2022). A group takes a tile of
// queries through all the keys, and rescales what it has whenever a row's largest score grows.
#include <numbers>

#include "knap/detail/matmul.hpp"
#include "library/graph/computed_node.hpp"
#include "library/graph/epilogue.hpp"
#include "library/graph/formula.hpp"
#include "library/matmul/factors.hpp"
#include "library/matmul/gradients.hpp"
#include "library/policies/matrix_policies.hpp"
#include "runtime/memory/memory.hpp"

namespace knap::library {
namespace {

struct AttentionForm {
  AttentionTile tile;
  int is_causal;
  /// The largest score is then also the largest after scaling.
  int has_positive_scale;
};

/// `out` is (batch, heads, queries, width). If the keys are split, it has the splits as a first
/// dimension, and `weights` gets the logarithm of each part's sum.
template <class T>
void attend(const Array& q, const Array& k, const Array& v, const Array& out, const Array& weights,
            const Index& queries, const Index& keys, const Index& heads, const Index& sharing,
            const Index& parts_of_width, const Index& splits, const Scalars& given_scale,
            AttentionForm form) {
  const AttentionTile& t = form.tile;
  const Scalar element = q.layout().fields[0].type;
  const auto small = [](const Index& n) { return cast<uint32_t>(n); };
  const auto index = [](const Var<uint32_t>& n) { return cast<int64_t>(n).knap_ref(); };
  const auto digit = [&](Var<uint32_t>& n, const Index& base) {
    Var<uint32_t> rest = n % small(base);
    n /= small(base);
    return rest;
  };
  // The last queries see the most keys, so they start first.
  const Index tiles = (queries + t.queries - 1) / t.queries;
  Var<uint32_t> number = small(group_id());
  const Index top = (tiles - 1 - digit(number, tiles)) * t.queries;
  const Index left = cast<int64_t>(digit(number, parts_of_width)) * t.value_width;
  const Var<uint32_t> split = digit(number, splits), head = digit(number, heads);
  const Position own{index(number), index(head)},
      shared{index(number), index(head / small(sharing))};

  // Query i sees the keys before `first_end + i`, if it is causal.
  const Index first_end = form.is_causal != 0 ? Index(keys - queries + top + 1) : keys;
  const Index end = form.is_causal != 0 ? max(min(first_end + t.queries - 1, keys), 0) : keys;
  const Var<uint32_t> all_rounds = small((end + t.keys - 1) / t.keys),
                      share = (all_rounds + small(splits) - 1U) / small(splits);
  const Var<uint32_t> first = min(split * share, all_rounds);
  const auto key_of = [&](const Index& round) { return (round + first) * t.keys; };
  const ScalarRef zero = detail::ref_of(int64_t{0});

  const auto pipeline =
      detail::start_pipeline(index(min(share, all_rounds - first)), t.stages, [&](ScalarRef round) {
        const ScalarRef key = key_of(as<int64_t>(round)).knap_ref();
        return std::vector{
            shared_box(box_of(k.row(shared), {key, zero}, {t.keys, t.width}, {})),
            shared_box(box_of(v.row(shared), {key, left.knap_ref()}, {t.keys, t.value_width}, {}))};
      });
  const SlabRef own_queries = detail::staged(
      shared_box(box_of(q.row(own), {top.knap_ref(), zero}, {t.queries, t.width}, {})));

  // The weights are rounded to 16 bits anyway, or else the kernel's own mode applies.
  const bool is_rough = ir::is_half(element) && features_of(target()).has_special_functions &&
                        math_mode() != Math::reproducible;
  const auto power = [&](const Var<T>& x) {
    return is_rough ? as<T>(intrinsic(ir::Intrinsic::exp2, {x.knap_ref()})) : exp2(x);
  };
  const Var<T> scale = as<T>(detail::copy(given_scale[0], detail::scalar<T>));
  constexpr T infinity = std::numeric_limits<T>::infinity();
  Tile<T> sums(t.queries, t.value_width), total(t.queries, 1),
      peak(t.queries, 1, std::numeric_limits<T>::lowest());

  const Index round = as<int64_t>(detail::begin_rounds(*pipeline));
  {
    const std::vector<SlabRef> slabs = detail::begin_round(*pipeline);
    Tile<T> scores(detail::multiplied(own_queries, detail::transposed(slabs[0]), nullptr, false));
    if (form.has_positive_scale == 0) scores *= scale;
    const Var<T> factor = form.has_positive_scale != 0 ? scale : Var<T>(1);
    const Index key = key_of(round);
    if_(key + t.keys > min(first_end, keys), [&] {
      const auto within = [&](const Index& n) {
        return cast<int>(min(max(n - key, -t.queries), t.keys));
      };
      const Tile<int> seen =
          min(row_ids(scores) * form.is_causal + within(first_end), within(keys));
      scores = select(col_ids(scores) < seen, scores, -infinity);
    });
    const Tile<T> next = max(peak, reduce_rows(scores, -infinity, detail::MaxOp{}) * factor);
    const Tile<T> shrink = transform(peak - next, power);
    const Tile<T> terms = transform(scores, next, [&](const Var<T>& score, const Var<T>& most) {
      return power(score * factor - most);
    });
    total = total * shrink + reduce_rows(terms, T{}, std::plus<>{});
    peak = next;
    const TileRef rounded =
        element == detail::scalar<T>
            ? terms.knap_tile()
            : detail::transformed_tiles({terms.knap_tile()}, {}, element,
                                        [](const Scalars& each) { return each; });
    sums = Tile<T>(detail::multiplied(rounded, slabs[1], (sums * shrink).knap_tile(), false));
  }
  detail::end_round(*pipeline);
  detail::end_loop();
  detail::end_rounds(*pipeline);

  const bool is_split = out.rank() > q.rank();
  const Position place = is_split ? detail::joined({{index(split)}, own}) : own;
  const Tile<T> result = sums * select(total == T{}, T{}, T{1} / total);
  detail::store_box(result.knap_tile(),
                    shared_box(box_of(out.row(place), {top.knap_ref(), left.knap_ref()},
                                      {t.queries, t.value_width}, {})));
  if (!is_split) return;
  // Only the first part of the width has a column here.
  detail::store_box((peak + log2(total)).knap_tile(),
                    shared_box(box_of(weights.row(place), {top.knap_ref(), left.knap_ref()},
                                      {t.queries, 1}, {})));
}

/// The inputs are the parts' results and their weights.
template <class T>
Scalars joined_parts(const Formula& f) {
  const auto of_split = [&](size_t input, const Index& split) {
    const Index last = input == 0 ? f.index(3) : Index(0);
    return as<T>(
        f.load(input, Position{split.knap_ref(), f.index(0).knap_ref(), f.index(1).knap_ref(),
                               f.index(2).knap_ref(), last.knap_ref()})[0]);
  };
  Var<T> peak = std::numeric_limits<T>::lowest(), total, sum;
  for (const auto& split : range(f.size(0))) peak = max(peak, of_split(1, split));
  for (const auto& split : range(f.size(0))) {
    const Var<T> weight = exp2(of_split(1, split) - peak);
    total += weight;
    sum += weight * of_split(0, split);
  }
  return detail::scalars_of(Var<T>(select(total == T{}, T{}, sum / total)));
}

/// A single query of each head in a run that shares its keys, as that many queries of one head.
HostArray with_heads_as_queries(const HostArray& a, int64_t sharing) {
  UntypedSpan span = a->span;
  span.extents[1] /= sharing;
  span.extents[2] = sharing;
  span.strides[2] = std::exchange(span.strides[1], span.strides[1] * sharing);
  return span_of(span, *a->layout);
}

/// The inputs are the queries, the keys and the values.
struct AttentionNode final : ComputedNode<AttentionNode> {
  static constexpr NodeKind properties{.name = "attention", .must_be_stored = true};

  void compute(const ArrayCall& call, const HostArray& given) const {
    const HostArray out = shaped_destination(given, call.options);
    // A wider destination must still get values that have been rounded to the array's own type.
    if (out == nullptr || out->layout->fields[0].type != layout->fields[0].type)
      return copy_elements(call, stored(call), given);
    const auto in_memory = [&](const HostArray& a) {
      if (a->size() == 0) return call.allocate(*a->layout, extents_of(a));
      const bool is_plain =
          a->kind().is_memory && a->span.strides[2] != 0 && a->span.strides[3] != 0;
      const bool is_ready =
          is_plain && (!call.is_on_gpu() || is_regular_memory(a)) && !may_clobber(out, {a});
      return is_ready ? a : regular_copy(call, a);
    };
    const HostArray q = in_memory(inputs[0]), k = in_memory(inputs[1]), v = in_memory(inputs[2]);
    const int64_t sharing = span.extents[1] / k->span.extents[1];
    if (span.extents[2] > 1 || sharing == 1 || q->span.strides[1] == 0)
      return run(call, q, k, v, out, is_causal);
    run(call, with_heads_as_queries(q, sharing), k, v, with_heads_as_queries(out, sharing), false);
  }

  void run(const ArrayCall& call, const HostArray& q, const HostArray& k, const HostArray& v,
           const HostArray& out, bool masks) const {
    const Extents shape = extents_of(out);
    const Scalar element = layout->fields[0].type;
    const int64_t keys = k->span.extents[2], width = q->span.extents[3];
    const std::optional<AttentionPolicy> policy =
        attention_policy(call.target(),
                         {element, call.options.math == Math::reproducible, shape[0] * shape[1],
                          shape[2], keys, width, shape[3]},
                         detail::host_threads(*call.device));
    if (!policy) {
      int64_t fitting = std::min<int64_t>(width, 4096) / 16 * 16;
      while (fitting > 16 &&
             !attention_policy(call.target(), {element, false, 1, 1, 1, fitting, shape[3]}, 1))
        fitting -= 16;
      ir::fail_to_fit(call.options,
                      "attention cannot hold keys of width {} in the shared memory of {}; a width "
                      "of {} would fit",
                      width, call.target().name, fitting);
    }
    const AttentionTile& tile = policy->tile;
    const int64_t parts = divide_up(shape[3], tile.value_width);
    const int64_t groups =
        shape[0] * shape[1] * divide_up(shape[2], tile.queries) * parts * policy->splits;
    if (groups > INT32_MAX || keys > INT32_MAX)
      ir::fail(call.options,
               "an attention of {} elements over {} keys is too large; compute it in parts",
               describe(shape), keys);
    const bool is_double = element == Scalar::f64;
    const double exponent = scale * std::numbers::log2e;
    const auto narrow = static_cast<float>(exponent);
    const Layout& total = layout_for({ir::accumulator_of(element)});
    const auto launch_into = [&](const HostArray& results, const HostArray& weights) {
      launch(call, {"attention", Groups{groups, tile.items}, policy->max_registers},
             is_double ? attend<double> : attend<float>, In{q}, In{k}, In{v}, Out{results},
             Out{weights}, shape[2], keys, shape[1], shape[1] / k->span.extents[1], parts,
             policy->splits,
             HostValue{total, is_double ? static_cast<const void*>(&exponent) : &narrow},
             CompileTime{AttentionForm{tile, masks ? 1 : 0, narrow > 0 ? 1 : 0}});
    };
    if (policy->splits == 1) return launch_into(out, out);
    const HostArray results =
        call.allocate(total, {policy->splits, shape[0], shape[1], shape[2], shape[3]});
    const HostArray weights =
        call.allocate(total, {policy->splits, shape[0], shape[1], shape[2], int64_t{1}});
    launch_into(results, weights);
    copy_elements(
        call,
        formula_array(call, *layout, shape, is_double ? joined_parts<double> : joined_parts<float>,
                      {{results, weights}, {policy->splits}}),
        out);
  }

  std::vector<HostArray> gradients(const ArrayCall& call, const tape::Backward& from) const {
    return attention_gradients(call, from, is_causal, scale);
  }

  bool is_causal = false;
  double scale = 1;
};

}  // namespace
}  // namespace knap::library

namespace knap::detail {

using namespace library;

HostArray attended(const HostArray& queries, const HostArray& keys, const HostArray& values,
                   bool is_causal, std::optional<double> scale, SourceLocation here) {
  const Sizes &q = queries->span.extents, &k = keys->span.extents, &v = values->span.extents;
  const auto require = [&](bool holds, std::string_view rule) {
    if (holds) return;
    ir::fail(here,
             "attention cannot take queries of {}, keys of {} and values of {} elements; each is "
             "(batch, heads, length, width), and {}",
             describe_shape(queries), describe_shape(keys), describe_shape(values), rule);
  };
  require(q[0] == k[0] && k[0] == v[0], "all must have the same batch");
  require(k[1] == v[1] && k[2] == v[2], "the keys and values must have the same heads and length");
  require(q[1] == 0 || (k[1] > 0 && q[1] % k[1] == 0), "the keys' heads must divide the queries'");
  require(q[3] == k[3], "the queries and keys must have the same width");
  if (!std::isfinite(scale.value_or(1))) ir::fail(here, "the scale of an attention must be finite");
  const auto node =
      new_node<AttentionNode>(*queries->layout, {q[0], q[1], q[2], v[3]},
                              {with_fused_epilogue(queries, here), with_fused_epilogue(keys, here),
                               with_fused_epilogue(values, here)});
  node->is_causal = is_causal;
  node->scale = scale.value_or(1 / std::sqrt(static_cast<double>(std::max<int64_t>(q[3], 1))));
  return finished(node, here);
}

}  // namespace knap::detail
