#include "passes/pipeline.hpp"

#include "analysis/uniformity.hpp"
#include "passes/cpu/pair_vectors.hpp"
#include "passes/cpu/predicate.hpp"
#include "passes/cpu/schedules.hpp"
#include "passes/cpu/split_phases.hpp"
#include "passes/group/pack_shared.hpp"
#include "passes/group/place_barriers.hpp"
#include "passes/group/place_waits.hpp"
#include "passes/group/stage_copies.hpp"
#include "passes/lower/arrays_of_words.hpp"
#include "passes/lower/legalise.hpp"
#include "passes/lower/lower_launch.hpp"
#include "passes/lower/lower_reports.hpp"
#include "passes/lower/lower_trip_counts.hpp"
#include "passes/optimise/dead_code.hpp"
#include "passes/optimise/fold_branches.hpp"
#include "passes/optimise/narrow.hpp"
#include "passes/optimise/promote_locals.hpp"
#include "passes/optimise/reuse_loads.hpp"
#include "passes/optimise/specialise.hpp"
#include "passes/optimise/unroll_loops.hpp"
#include "passes/optimise/widen_accesses.hpp"
#include "passes/prepare/check_features.hpp"
#include "passes/prepare/check_limits.hpp"
#include "passes/prepare/check_pipelines.hpp"
#include "passes/prepare/contract.hpp"
#include "passes/prepare/inline_calls.hpp"
#include "passes/prepare/lower_halves.hpp"
#include "passes/prepare/tables_to_memory.hpp"
#include "passes/workarounds/detect_capped_loops.hpp"
#include "passes/workarounds/guard_calls.hpp"
#include "passes/workarounds/hide_loop_bounds.hpp"
#include "passes/workarounds/unnest_barriers.hpp"
#include "target/target_info.hpp"

namespace knap::passes {

using namespace analysis;
namespace {

/// Replaces each function by `rewrite(function, is_kernel)`, and removes its dead code.
template <class Rewrite>
void rewrite_functions(PassContext& c, Rewrite rewrite) {
  for (Function& function : c.module.functions) {
    const bool is_kernel = &function == &c.module.kernel();
    function = remove_dead_code(rewrite(std::move(function), is_kernel));
  }
}

bool is_on_gpu(const PassContext& c) { return execution_of(c.target) == Execution::gpu; }
bool is_on_cpu(const PassContext& c) { return !is_on_gpu(c); }
bool has_lanes(const PassContext& c) {
  return execution_of(c.target) == Execution::simd && c.target.subgroup_size > 1;
}
bool is_scalar_schedule(const PassContext& c) {
  return execution_of(c.target) == Execution::simd && c.target.subgroup_size == 1;
}
bool is_grouped(const PassContext& c) { return c.module.form.grouped; }
bool has_managed_arrays(const PassContext& c) {
  return c.module.any_operation([](const Op& op) { return op.managed; });
}
bool has_tiles(const PassContext& c) {
  return c.module.any_operation([](const Op& op) { return op.code == Opcode::tile; });
}
template <Workaround Which>
bool needs_workaround(const PassContext& c) {
  return needs(c.target, Which);
}

// The passes that run more than once.

constexpr Pass promote_locals_pass{
    "promote_locals", [](PassContext& c) {
      rewrite_functions(c, [](const Function& f, bool) { return promote_locals(f); });
    }};

// Folding a branch lets more locals be promoted, which may make another branch constant.
constexpr Pass fold_branches_pass{"fold_branches", [](PassContext& c) {
                                    rewrite_functions(c, [](Function f, bool) {
                                      constexpr int max_rounds = 3;
                                      for (int round = 0;
                                           round < max_rounds && has_foldable_branches(f); ++round)
                                        f = promote_locals(fold_branches(f));
                                      return f;
                                    });
                                  }};

constexpr Pass only_if(bool (*is_needed)(const PassContext&), Pass pass) {
  pass.is_needed = is_needed;
  return pass;
}

// clang-format off
constexpr Pass preparing[]{
  {"contract", [](PassContext& c) { contract(c.module, c.target); }},
  {"inline_calls", [](PassContext& c) { inline_calls(c.module, c.target); }},
  {"stage_copies", [](PassContext& c) { stage_copies(c.module); }},
  {"lower_halves", [](PassContext& c) { lower_halves(c.module, c.target); }},
  {"check_features", [](PassContext& c) { check_features(c.module, c.target); }},
  {"check_collectives",
   [](PassContext& c) { Uniformity(c.module, c.module.kernel()).check_collectives(); }, is_grouped},
  {"check_pipelines", [](PassContext& c) { check_pipelines(c.module); }, has_tiles},
  {"place_barriers",
   [](PassContext& c) { c.module.kernel() = place_barriers(c.module); }, has_managed_arrays},
  {"place_waits", [](PassContext& c) { c.module.kernel() = place_waits(c.module.kernel()); },
   [](const PassContext& c) { return matrix_unit_of(c.target) == MatrixUnit::warpgroup && has_tiles(c); }},
  {"pack_shared",
   [](PassContext& c) { c.module.kernel() = pack_shared(c.module.kernel()); }, has_managed_arrays},
  {"check_limits", [](PassContext& c) { check_memory_limits(c.module, c.target); }},
  {"tables_to_memory", [](PassContext& c) { tables_to_memory(c.module); }, [](const PassContext& c) {
     return !features_of(c.target).has_constant_arrays &&
            c.module.any_operation([](const Op& op) { return op.code == Opcode::lookup; });
   }},
  {"detect_capped_loops", [](PassContext& c) { detect_capped_loops(c.module); },
   needs_workaround<Workaround::loop_cap_check>},
};

constexpr Pass lowering[]{
  {"lower_reports",  [](PassContext& c) { lower_reports(c.module); }},
  {"specialise", [](PassContext& c) {
     for (Function& f : c.module.functions) f = specialise(f, &f == &c.module.kernel(), c.variant);
   }},
  promote_locals_pass,
  {"reuse_loads", [](PassContext& c) {
     rewrite_functions(c, [&](const Function& f, bool is_kernel) {
       return reuse_loads(f, is_kernel && c.variant.disjoint);
     });
   }},
  fold_branches_pass,
  {"lower_launch_for_gpu", [](PassContext& c) {
     c.items_per_thread = lower_launch_for_gpu(c.module, c.target, c.variant);
     if (c.items_per_thread > 1)  // neighbouring items often load the same element
       c.module.kernel() = reuse_loads(c.module.kernel(), c.variant.disjoint);
   }, is_on_gpu},
  {"lower_launch_for_cpu",
   [](PassContext& c) { c.items_per_thread = lower_launch_for_cpu(c.module, c.target, c.variant); },
   is_on_cpu},
  // After the launch is lowered, so that the ranges of the ids are known.
  {"lower_trip_counts", [](PassContext& c) { lower_trip_counts(c.module); }},
  {"unroll_loops", [](PassContext& c) {
     rewrite_functions(c, [&](const Function& f, bool is_kernel) {
       return reuse_loads(promote_locals(unroll_loops(f)), is_kernel && c.variant.disjoint);
     });
   }, [](const PassContext& c) { return c.module.any_operation(asks_to_be_unrolled); }},
  fold_branches_pass,
  {"unnest_barriers", [](PassContext& c) { unnest_barriers(c.module); },
   needs_workaround<Workaround::unnested_barriers>},
  // A C compiler vectorises a loop only if it can see that the indices do not wrap.
  {"narrow", [](PassContext& c) {
     rewrite_functions(c, [&](const Function& f, bool) {
       return narrow(f, c.variant.small, is_on_gpu(c) && features_of(c.target).has_pointers);
     });
   }, [](const PassContext& c) { return !is_scalar_schedule(c); }},
  {"widen_for_gpu", [](PassContext& c) {
     c.module.kernel() =
         widen_for_gpu(c.module.kernel(), c.variant, features_of(c.target).has_pointers);
   }, is_on_gpu},
  {"predicate", [](PassContext& c) { predicate(c.module, c.target.subgroup_size); }, is_on_cpu},
  only_if(is_on_cpu, promote_locals_pass),
  {"split_vector_pairs",
   [](PassContext& c) { c.module.kernel() = split_vector_pairs(c.module, c.target.subgroup_size); },
   [](const PassContext& c) { return is_on_cpu(c) && c.items_per_thread == 2; }},
  {"widen_for_cpu", [](PassContext& c) {
     rewrite_functions(c, [&](const Function& f, bool is_kernel) {
       return widen_for_cpu(c.module, f, is_kernel && c.variant.disjoint, c.target.subgroup_size);
     });
   }, has_lanes},
  // After `predicate`, because an inactive lane may hold values outside the known ranges.
  {"legalise", [](PassContext& c) {
     rewrite_functions(c, [&](const Function& f, bool) { return legalise(f, c.module, c.target); });
   }},
  {"hide_loop_bounds", [](PassContext& c) {
     rewrite_functions(c, [](const Function& f, bool) { return hide_loop_bounds(f); });
   }, needs_workaround<Workaround::hidden_loop_bounds>},
  {"guard_calls", [](PassContext& c) {
     if (!may_loop_over_atomics(c.module)) return;
     rewrite_functions(c, [&](const Function& f, bool) { return guard_calls(f, c.module); });
   }, needs_workaround<Workaround::guarded_calls>},
  {"arrays_of_words", [](PassContext& c) {
     rewrite_functions(c, [](const Function& f, bool) { return make_arrays_of_words(f); });
   }, [](const PassContext& c) { return !features_of(c.target).has_pointers; }},
  {"split_phases", [](PassContext& c) {
     const int subgroups = c.module.form.subgroups_per_group(c.target.subgroup_size);
     c.module.kernel() = split_phases(c.module.kernel(), subgroups);
   }, [](const PassContext& c) { return is_on_cpu(c) && is_grouped(c); }},
  {"remove_dead_functions", [](PassContext& c) { remove_dead_functions(c.module); }},
};
// clang-format on

}  // namespace

std::span<const Pass> preparing_passes() { return preparing; }
std::span<const Pass> lowering_passes() { return lowering; }

ir::Module prepare(std::shared_ptr<const ir::Module> traced, const Target& target,
                   std::string* log) {
  ir::Module module = *traced;
  module.traced = std::move(traced);
  PassContext context{module, target};
  run_passes(preparing, context, ir::Stage::prepared, log);
  return module;
}

Lowered lower(const ir::Module& prepared, const Target& target, const Variant& variant,
              std::string* log) {
  Lowered lowered{.module = prepared, .variant = variant};
  PassContext context{lowered.module, target, variant};
  run_passes(lowering, context, ir::Stage::lowered, log);
  lowered.items_per_thread = context.items_per_thread;
  if (deserves_scalar_schedule(prepared, lowered.module, target)) {
    const Target scalar = with_one_lane(target);
    PassContext again{lowered.one_lane.emplace(prepared), scalar, variant};
    run_passes(lowering, again, ir::Stage::lowered, log);
  }
  return lowered;
}

}  // namespace knap::passes
