#include "library/matmul/gemm.hpp"

#include "library/graph/epilogue.hpp"
#include "library/graph/formula.hpp"
#include "library/graph/output.hpp"
#include "library/matmul/factors.hpp"
#include "library/policies/matrix_policies.hpp"
#include "library/tiles/engine.hpp"
#include "runtime/memory/memory.hpp"

namespace knap::library {
namespace {

/// Tiles are taken column by column within a stripe of this many rows of tiles, so that those which
/// run together share their factors in the cache.
constexpr int64_t stripe_height = 16;

struct GemmForm {
  GemmTile tile;
  /// A factor that is stored column by column is passed transposed.
  bool is_a_transposed, is_b_transposed, allows_tf32;
  /// No tile reaches past the last column.
  bool has_whole_columns;
  /// The epilogue reads the elements that the result replaces, so no item may read another's.
  bool is_in_place;
  std::array<bool, 3> unused = {};
};

/// What numbers a launch's *jobs*, each of which is a part of the depth of one tile.
struct Schedule {
  /// A `Divisor` in half the bytes, since Vulkan passes few arguments cheaply.
  using Packed = std::array<uint32_t, 3>;
  static Packed packed(int64_t divisor) {
    const auto [value, reciprocal, shift] = Divisor::arguments(divisor);
    return {static_cast<uint32_t>(value), static_cast<uint32_t>(reciprocal),
            static_cast<uint32_t>(shift)};
  }

  Schedule(const Extents& shape, int64_t depth, const GemmPolicy& policy)
      : sizes{shape[shape.rank - 2], shape[shape.rank - 1], depth} {
    const int64_t down = divide_up(sizes[0], policy.row_step),
                  across = divide_up(sizes[1], policy.col_step);
    const int64_t steps = divide_up(divide_up(depth, policy.tile.depth), policy.splits);
    jobs = down * across * policy.splits;
    for (const int64_t each :
         {down * across, stripe_height * across, down % stripe_height, steps, policy.splits})
      divisors.push_back(packed(each));
    for (int d = 0; d < shape.rank - 2; ++d) {
      jobs *= shape[d];
      divisors.push_back(packed(shape[d]));
    }
    counts = {static_cast<int>(policy.row_step), static_cast<int>(policy.col_step),
              static_cast<int>(down / stripe_height), static_cast<int>(jobs)};
  }

  struct Traced {
    Index rows, cols, depth, row_step, col_step, whole_stripes, jobs;
    Divisor tiles, stripe, last_height, steps, splits;
    std::vector<Divisor> batch;
  };

  auto add_to(KernelPlan& plan) const {
    std::vector makers{plan.add(HostValue{detail::layout_of<decltype(sizes)>(), &sizes}),
                       plan.add(HostValue{detail::layout_of<decltype(counts)>(), &counts})};
    for (const Packed& each : divisors)
      makers.push_back(plan.add(HostValue{detail::layout_of<Packed>(), &each}));
    return [makers = std::move(makers)] {
      Scalars all;
      for (const auto& make : makers) all = detail::joined({all, make()});
      auto next = all.begin();
      const auto size = [&] { return as_index({*next++}); };
      const auto divisor = [&] { return Divisor{size(), size(), size()}; };
      Traced traced{size(),    size(),    size(),    size(),    size(),    size(), size(),
                    divisor(), divisor(), divisor(), divisor(), divisor(), {}};
      while (next != all.end()) traced.batch.push_back(divisor());
      return traced;
    };
  }

  int64_t jobs = 0;
  std::array<int64_t, 3> sizes;
  std::array<int, 4> counts{};
  std::vector<Packed> divisors;
};

/// Divides `n`, and returns the remainder.
Index take_digit(Index& n, const Divisor& base) {
  const Index quotient = base.divide_small(n);
  Index digit =
      cast<int64_t>(cast<uint32_t>(n) - cast<uint32_t>(quotient) * cast<uint32_t>(base.value));
  n = quotient;
  return digit;
}

class GemmKernel {
 public:
  static void trace(const Array& a, const Array& b, const Array& epilogue, const Array& out,
                    const Schedule::Traced& schedule, GemmForm form) {
    const GemmKernel kernel{a, b, epilogue, out, schedule, form};
    form.tile.is_persistent != 0 ? kernel.run_many_jobs() : kernel.run_one_job();
  }

  const Array &a, &b, &epilogue, &out;
  const Schedule::Traced& s;
  GemmForm form;

 private:
  struct Job {
    Position batch;
    Index split, top, left;
  };

  Job job_number(Index n) const {
    Index tile = take_digit(n, s.tiles);
    Job job{Position(s.batch.size()), take_digit(n, s.splits), 0, 0};
    for (size_t d = s.batch.size(); d-- > 0;) job.batch[d] = take_digit(n, s.batch[d]).knap_ref();
    Index within = take_digit(tile, s.stripe), in_last = within;
    const Index row_in_last = take_digit(in_last, s.last_height);
    const Var<bool> is_whole = tile < s.whole_stripes;
    const Index row = tile * stripe_height + select(is_whole, within % stripe_height, row_in_last);
    const Index col = select(is_whole, within / stripe_height, in_last);
    job.top = runs_on_cores(target()) ? row * s.row_step : row * form.tile.rows;
    job.left = runs_on_cores(target()) ? col * s.col_step : col * form.tile.cols;
    return job;
  }

  /// On a CPU, a tile ends where the next begins.
  static void cut_off(BoxState& box, int dimension, const Index& step) {
    if (!runs_on_cores(target())) return;
    box.extents[dimension] =
        min(as<int64_t>(box.extents[dimension]), as<int64_t>(box.corner[dimension]) + step)
            .knap_ref();
  }

  std::vector<BoxRef> factors(const Job& job, const Index& step) const {
    // The mask changes nothing, but spares the kernel its tests for a negative corner.
    const Index k = ((job.split * s.steps.value + step) & INT32_MAX) * form.tile.depth;
    const auto factor = [&](const Array& array, bool is_depth_first, const Index& first, int count,
                            const Index& extent, const Index& spacing) {
      Cell corner{first.knap_ref(), k.knap_ref()}, extents{extent.knap_ref(), s.depth.knap_ref()};
      TileShape shape{count, form.tile.depth};
      if (is_depth_first) {
        std::ranges::reverse(corner);
        std::ranges::reverse(extents);
        std::ranges::reverse(shape);
      }
      BoxState box = box_of(array.row(job.batch), corner, shape, extents);
      cut_off(box, is_depth_first ? 1 : 0, spacing);
      return shared_box(std::move(box));
    };
    return {factor(a, form.is_a_transposed, job.top, form.tile.rows, s.rows, s.row_step),
            factor(b, !form.is_b_transposed, job.left, form.tile.cols, s.cols, s.col_step)};
  }

  TileRef zeros() const {
    const Scalar total = ir::accumulator_of(a.layout().fields[0].type);
    return detail::filled_tile({form.tile.rows, form.tile.cols}, detail::constant(total, 0));
  }

  /// Adds each round's product to `sums`, and then calls `after`.
  void multiply(const Index& rounds, detail::BoxesOfRound boxes, const TileRef& sums,
                const std::function<void(const Index&)>& after) const {
    const auto pipeline =
        detail::start_pipeline(rounds.knap_ref(), form.tile.stages, std::move(boxes));
    const ScalarRef round = detail::begin_rounds(*pipeline);
    {
      const std::vector<SlabRef> slabs = detail::begin_round(*pipeline);
      TileEngine::current().accumulate(
          *(form.is_a_transposed ? detail::transposed(slabs[0]) : slabs[0]),
          *(form.is_b_transposed ? detail::transposed(slabs[1]) : slabs[1]), sums,
          form.allows_tf32);
    }
    after(as<int64_t>(round));
    detail::end_round(*pipeline);
    detail::end_loop();
    detail::end_rounds(*pipeline);
  }

  Scalars finish(const Job& job, const Scalars& values, const std::vector<Cell>& cells) const {
    const Array steps = epilogue.row(job.batch);
    const bool clamps = !runs_on_cores(target()) && !form.is_in_place;
    std::vector<Position> positions;
    for (auto [row, col] : cells) {
      // Cells past the edges read the last row or column, which costs less than a branch.
      if (clamps) row = min(as<int64_t>(row), s.rows - 1).knap_ref();
      if (clamps && !form.has_whole_columns) col = min(as<int64_t>(col), s.cols - 1).knap_ref();
      positions.push_back({row, col});
    }
    if (clamps || runs_on_cores(target())) return read_epilogue(steps, positions, values);

    Scalars results;
    while (results.size() < values.size())
      results.push_back(detail::constant(epilogue.layout().fields[0].type, 0));
    if_(job.top + form.tile.rows <= s.rows && job.left + form.tile.cols <= s.cols, [&] {
      detail::assign_each(results, read_epilogue(steps, positions, values));
    }).else_([&] {
      for (size_t i = 0; i < values.size(); ++i) {
        if_(as<int64_t>(cells[i][0]) < s.rows && as<int64_t>(cells[i][1]) < s.cols, [&] {
          detail::assign(results[i], read_epilogue(steps, {positions[i]}, {values[i]})[0]);
        });
      }
    });
    return results;
  }

  void store(const Job& job, const TileRef& sums) const {
    const Position place =
        out.rank() > a.rank() ? detail::joined({{job.split.knap_ref()}, job.batch}) : job.batch;
    BoxState box =
        box_of(out.row(place), {job.top.knap_ref(), job.left.knap_ref()}, sums->shape, {});
    cut_off(box, 0, s.row_step);
    cut_off(box, 1, s.col_step);
    box.finish = [&](const Scalars& values, const std::vector<Cell>& cells) {
      return finish(job, values, cells);
    };
    detail::store_box(sums, shared_box(std::move(box)));
  }

  void run_one_job() const {
    const Job job = job_number(group_id());
    const TileRef sums = zeros();
    multiply(
        s.steps.value, [&](ScalarRef step) { return factors(job, as<int64_t>(step)); }, sums,
        [](const Index&) {});
    store(job, sums);
  }

  void run_many_jobs() const {
    const auto groups = cast<uint32_t>(group_count()), first = cast<uint32_t>(group_id());
    const auto own_job = [&](const Index& number) {
      return job_number(cast<int64_t>(first + cast<uint32_t>(number) * groups));
    };
    const auto boxes = [&](ScalarRef round) {
      Index number = as_index({round});
      const Index step = take_digit(number, s.steps);
      return factors(own_job(number), step);
    };
    const Var<uint32_t> own_jobs = (cast<uint32_t>(s.jobs) - first + groups - 1U) / groups;
    const TileRef sums = zeros();
    Var<int> left = cast<int>(s.steps.value);
    multiply(cast<int64_t>(own_jobs * cast<uint32_t>(s.steps.value) & uint32_t{INT32_MAX}), boxes,
             sums, [&](const Index& round) {
               left -= 1;
               if_(left == 0, [&] {
                 store(own_job(s.steps.divide_small(round)), sums);
                 TileEngine::current().assign(*sums, zeros());
                 left = cast<int>(s.steps.value);
               });
             });
  }
};

int64_t extent_from_end(const HostArray& a, int n) { return a->span.extents[a->span.rank - n]; }
int64_t batch_size(const HostArray& a) {
  return a->size() / extent_from_end(a, 1) / extent_from_end(a, 2);
}

/// A factor as the kernel gets it, with its fastest dimension last.
struct StoredFactor {
  HostArray array;
  bool is_transposed;
};

/// `uses` is how many of the result's elements need each of the factor's.
StoredFactor prepared_factor(const ArrayCall& call, const HostArray& factor, bool is_a,
                             int64_t uses, bool allows_tf32) {
  const bool is_worth_storing = should_store_factor(call.target(), uses);
  const bool must_turn =
      is_worth_storing && is_column_major(factor) == is_a &&
      prefers_depth_major(call.target(), factor->layout->fields[0].type, allows_tf32, uses);
  const bool is_transposed = is_column_major(factor) != must_turn;
  const HostArray array = is_transposed ? with_matrices_transposed(factor, call.options) : factor;
  return {is_worth_storing && !is_regular_memory(array) ? regular_copy(call, array) : array,
          is_transposed};
}

/// One matrix on the right lets the whole batch on the left be one tall matrix.
void merge_batch_into_rows(MatrixProduct& p, SourceLocation here) {
  const int rank = p.out->span.rank;
  const Seams seams = all_seams(rank - 1);
  if (rank == 2 || batch_size(p.b) > 1 ||
      (seams & ~(p.a->free_seams & p.epilogue->free_seams & p.out->free_seams)) != 0)
    return;
  for (HostArray* each : {&p.a, &p.epilogue, &p.out}) *each = merged(*each, seams, here);
  p.b = rearranged(p.b, {rank - 2, rank - 1}, here);
}

/// A GPU's tiles can be narrow but not short, and a CPU's short but not narrow. Otherwise, the
/// result is best stored along its rows.
bool should_transpose(const Target& target, const HostArray& out) {
  const int64_t rows = extent_from_end(out, 2), cols = extent_from_end(out, 1);
  if (std::min(rows, cols) >= (runs_on_cores(target) ? 16 : 64) || rows == cols)
    return is_column_major(out);
  return runs_on_cores(target) == (cols < rows);
}

Scalars sum_of_splits(const Formula& f) {
  Position position{detail::ref_of(int64_t{0})};
  for (int d = 0; d < f.constant(0); ++d) position.push_back(f.index(d).knap_ref());
  const Scalars sum = f.load(0, position);
  for (const auto& split : range(Index(1), f.size(0)).unrolled(4)) {
    position[0] = split.knap_ref();
    detail::assign_each(sum, combine(by_scalar(ScalarOp::add), sum, f.load(0, position)));
  }
  return sum;
}

}  // namespace

void multiply_by_tiles(const ArrayCall& call, MatrixProduct p) {
  const SourceLocation here = call.options;
  const Target& target = call.target();
  merge_batch_into_rows(p, here);
  if (should_transpose(target, p.out)) {
    for (HostArray* each : {&p.a, &p.b, &p.epilogue, &p.out})
      *each = with_matrices_transposed(*each, here);
    std::swap(p.a, p.b);
  }
  const int64_t rows = extent_from_end(p.out, 2), cols = extent_from_end(p.out, 1),
                depth = extent_from_end(p.a, 1);
  const int64_t batch = batch_size(p.out);
  StoredFactor a = prepared_factor(call, p.a, true, batch / batch_size(p.a) * cols, p.allows_tf32);
  StoredFactor b = prepared_factor(call, p.b, false, batch / batch_size(p.b) * rows, p.allows_tf32);
  if (const int rank = p.out->span.rank; rank > 2) {
    Seams seams = all_seams(rank - 2) & p.epilogue->free_seams & p.out->free_seams;
    for (HostArray* each : {&a.array, &b.array}) {
      Extents shape = extents_of(*each);
      std::copy_n(p.out->span.extents.begin(), rank - 2, shape.sizes.begin());
      *each = broadcast_to(*each, shape, here);
      seams &= (*each)->free_seams;
    }
    for (HostArray* each : {&a.array, &b.array, &p.epilogue, &p.out})
      *each = merged(*each, seams, here);
  }

  const Scalar element = p.a->layout->fields[0].type;
  // The parts of a split need one more dimension.
  const bool is_reproducible = call.options.math == Math::reproducible;
  const bool may_split = !is_reproducible && p.out->span.rank < detail::max_rank;
  const GemmPolicy policy =
      gemm_policy(target,
                  {element, p.allows_tf32, is_reproducible, may_split,
                   !a.is_transposed && b.is_transposed, batch, rows, cols, depth},
                  detail::host_threads(*call.device));

  const Extents shape = extents_of(p.out);
  const Schedule schedule(shape, depth, policy);
  if (std::max(schedule.jobs, depth / policy.tile.depth + policy.splits) >= INT32_MAX)
    ir::fail(here, "a product of {} elements has too many tiles; compute it in parts",
             describe(shape));
  const int processors = detail::processors_of(*call.device) > 0
                             ? detail::processors_of(*call.device)
                             : usual_processors(target);
  const auto run = [&](const HostArray& epilogue, const HostArray& out) {
    const int64_t groups = policy.tile.is_persistent != 0
                               ? std::min<int64_t>(schedule.jobs, processors)
                               : schedule.jobs;
    launch(call, {"matmul", Groups{groups, policy.tile.items}}, GemmKernel::trace, In{a.array},
           In{b.array}, In{epilogue}, Out{out}, schedule,
           CompileTime{GemmForm{policy.tile, a.is_transposed, b.is_transposed, p.allows_tf32,
                                epilogue->largest_span > 0 && cols % policy.tile.cols == 0,
                                may_clobber(out, {epilogue})}});
  };
  if (policy.splits == 1) return run(p.epilogue, p.out);

  Extents all = policy.splits;
  all.rank = shape.rank + 1;
  std::copy_n(shape.sizes.begin(), shape.rank, all.sizes.begin() + 1);
  const Layout& total = layout_for({ir::accumulator_of(element)});
  const HostArray parts = call.allocate(total, all);
  run(accumulator_array(total, shape, here), parts);
  const HostArray sums =
      formula_array(call, total, shape, sum_of_splits, {{parts}, {policy.splits}, {shape.rank}});
  copy_elements(call, epilogue_of(p.epilogue, sums, here), p.out);
}

}  // namespace knap::library
