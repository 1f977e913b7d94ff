#include "library/group/phases.hpp"

#include "library/policies/policies.hpp"

namespace knap::library {
namespace {

bool has_one_launch(const Target& target) {
  return groups_may_wait(target) && features_of(target).device_fence != DeviceFence::none &&
         !runs_on_cores(target);
}

}  // namespace

void Phases::run(const Var<int>& count, const std::function<Var<int>(const Var<int>&)>& tasks_in,
                 const std::function<void(const Var<int>&, const Var<int>&)>& task) const {
  if (!has_one_launch(target())) {
    const Var<int> phase = cast<int>(own);
    for (const auto& number :
         range(cast<int>(group_id()), select(phase < count, tasks_in(phase), 0),
               cast<int>(group_count()))) {
      task(phase, number);
      barrier();
    }
    return;
  }
  Var<int> phase;
  Var<int> earlier_tasks;
  while_([&] { return phase < count; },
         [&] {
           Var<int> ticket;
           if_(local_id() == 0, [&] { ticket = atomic_add(counters.at<int>(0), 1); });
           ticket = workgroup::broadcast(ticket, 0);
           while_([&] { return (phase < count) & (ticket >= earlier_tasks + tasks_in(phase)); },
                  [&] { earlier_tasks += tasks_in(phase++); });
           if_(phase < count, [&] {
             if_(local_id() == 0, [&] {
               while_([&] { return atomic_load(counters.at<int>(1)) < earlier_tasks; }, [] {});
               static_cast<void>(atomic_load(counters.at<int>(1), std::memory_order_acquire));
             });
             barrier();
             task(phase, ticket - earlier_tasks);
             barrier();
             if_(local_id() == 0,
                 [&] { atomic_add(counters.at<int>(1), 1, std::memory_order_release); });
           });
         });
}

void launch_phases(const ArrayCall& call, int64_t most, const HostArray& counters,
                   const std::function<void(const HostPhases&)>& launch) {
  for (int64_t phase = 0; phase < std::min(most, has_one_launch(call.target()) ? 1 : most); ++phase)
    launch({counters, phase});
}

}  // namespace knap::library
