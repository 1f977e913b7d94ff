#include "passes/pipeline.hpp"

#include "ir/verify.hpp"
#include "passes/arrays_of_words.hpp"
#include "passes/close_with_barriers.hpp"
#include "passes/contract.hpp"
#include "passes/count_rounds.hpp"
#include "passes/dead_code.hpp"
#include "passes/detect_capped_loops.hpp"
#include "passes/features.hpp"
#include "passes/fold_branches.hpp"
#include "passes/guard_calls.hpp"
#include "passes/hide_loop_bounds.hpp"
#include "passes/inline_calls.hpp"
#include "passes/legalise.hpp"
#include "passes/limits.hpp"
#include "passes/lower_halves.hpp"
#include "passes/lower_launch.hpp"
#include "passes/lower_reports.hpp"
#include "passes/narrow.hpp"
#include "passes/pack_shared.hpp"
#include "passes/place_barriers.hpp"
#include "passes/predicate.hpp"
#include "passes/promote_locals.hpp"
#include "passes/reuse_loads.hpp"
#include "passes/several_items.hpp"
#include "passes/specialise.hpp"
#include "passes/split_phases.hpp"
#include "passes/stage_copies.hpp"
#include "passes/uniformity.hpp"
#include "passes/widen_accesses.hpp"

namespace knap::passes {

using detail::Execution;

namespace {

/// Replaces each function by `pass(function, is_kernel)`, less its dead code.
template <class Pass>
void run(ir::Module& module, Pass pass) {
  for (Function& function : module.functions) {
    const bool is_kernel = &function == &module.kernel();
    function = remove_dead_code(pass(std::move(function), is_kernel));
  }
}

/// Folding a branch lets more locals be promoted, which may make another branch constant.
void fold_control(ir::Module& module) {
  run(module, [](Function f, bool) {
    constexpr int most_rounds = 3;
    for (int round = 0; round < most_rounds && has_foldable_branches(f); ++round)
      f = promote_locals(fold_branches(f));
    return f;
  });
}

}  // namespace

void check(ir::Module& traced, const Target& target) {
  contract(traced, target);
  inline_calls(traced, target);
  stage_copies(traced);
  lower_halves(traced, target);
  ir::verify(traced);
  check_features(traced, target);
  if (traced.form.grouped) Uniformity(traced, traced.kernel()).check_collectives();
  if (traced.any_operation([](const Op& op) { return op.managed; })) {
    traced.kernel() = pack_shared(place_barriers(traced.kernel(), traced.form.items_per_group()));
  }
  check_memory_limits(traced, target);
  if (target.knap_traits.caps_loops) detect_capped_loops(traced);
}

Lowered lower(const ir::Module& checked, const Target& target, const Variant& variant) {
  Lowered lowered{checked, variant};
  ir::Module& module = lowered.module;
  const bool on_gpu = target.knap_traits.execution == Execution::gpu;
  const int lanes = target.subgroup_size;

  lower_reports(module);
  run(module, [&](const Function& f, bool is_kernel) {
    return promote_locals(specialise(f, is_kernel, variant));
  });
  run(module, [&](const Function& f, bool is_kernel) {
    return reuse_loads(f, is_kernel && variant.disjoint);
  });
  fold_control(module);

  if (on_gpu) {
    if (!module.form.grouped && variant.aligned) {
      lowered.items_per_thread = choose_items_per_thread(module.kernel(), module.form.rank);
    }
    lower_launch_for_gpu(module, target, variant, lowered.items_per_thread);
    if (lowered.items_per_thread > 1)
      module.kernel() = reuse_loads(module.kernel(), variant.disjoint);
  } else {
    lower_launch_for_cpu(module, target, variant);
  }
  count_rounds(module);
  fold_control(module);
  if (target.knap_traits.needs_closing_barriers) close_with_barriers(module);
  run(module, [&](const Function& f, bool) { return narrow(f, variant.small); });

  if (on_gpu) {
    module.kernel() = widen_for_gpu(module.kernel(), variant, target.knap_traits.has_pointers);
  } else {
    // From the kernel down, since each function's analysis reads its callees as they were.
    for (size_t f = module.functions.size(); f-- > 0;) {
      module.functions[f] = predicate(module, module.functions[f], lanes);
    }
    run(module, [](const Function& f, bool) { return promote_locals(f); });
    if (target.knap_traits.execution != Execution::sequential) {
      run(module, [&](const Function& f, bool is_kernel) {
        return widen_for_cpu(module, f, is_kernel && variant.disjoint, lanes);
      });
    }
  }

  // Late, since an inactive lane need not obey what was known of the active ones.
  run(module, [&](const Function& f, bool) { return legalise(f, module, target); });
  if (target.knap_traits.misreads_negated_bounds)
    run(module, [](const Function& f, bool) { return hide_loop_bounds(f); });
  if (target.knap_traits.is_misled_by_calls && may_loop_over_atomics(module))
    run(module, [&](const Function& f, bool) { return guard_calls(f, module); });
  if (!target.knap_traits.has_pointers)
    run(module, [](const Function& f, bool) { return make_arrays_of_words(f); });
  if (!on_gpu && module.form.grouped) {
    module.kernel() = split_phases(module.kernel(), module.form.subgroups_per_group(lanes));
  }
  remove_dead_functions(module);
  ir::verify(module);
  return lowered;
}

}  // namespace knap::passes
