// Work in phases, of which each must end before the next begins. With forward progress they all
// run in one launch: the groups take the tasks in order, so a task waits only for tasks that have
// begun. Otherwise each phase has a launch of its own.
#pragma once

#include "library/graph/kernel_plan.hpp"

namespace knap::library {

/// The kernel's side.
struct Phases {
  /// Every item must call this. A whole group runs each task, and then sees what the tasks of all
  /// earlier phases wrote.
  void run(const Var<int>& count, const std::function<Var<int>(const Var<int>& phase)>& tasks_in,
           const std::function<void(const Var<int>& phase, const Var<int>& task)>& task) const;

  /// The tasks that have been taken, and those that have ended.
  Array counters;
  /// The launch's phase, if each has its own.
  Index own;
};

struct HostPhases {
  static constexpr int64_t words = 2;

  std::function<Phases()> add_to(KernelPlan& plan) const {
    return [counted = plan.add(Out{counters}), phase = plan.add(own)] {
      return Phases{counted(), phase()};
    };
  }

  HostArray counters;
  int64_t own;
};

/// Calls `launch` for up to `most` phases. `counters` are `HostPhases::words` zeros of type `int`.
void launch_phases(const ArrayCall& call, int64_t most, const HostArray& counters,
                   const std::function<void(const HostPhases&)>& launch);

}  // namespace knap::library
