#include "library/tape/analysis.hpp"

namespace knap::library::tape {

Analysis::Analysis(const KernelSource& source)
    : scratch(*source.traced, source.target),
      kernel(scratch.recorder(), *source.traced, source.traits),
      accesses(scratch.recorder(), kernel, source.traits, source.traced->checked),
      facts{*source.traced, source.traits, kernel, accesses, source.log, source.logged} {}

SplitKernel Analysis::split_for(const std::vector<bool>& has_gradient) {
  SplitKernel parts = split(scratch.recorder(), facts);
  diff::Twins& ends = parts.program.twins.emplace();
  std::map<std::pair<int, Scalar>, Value> overlapping;
  for (const Twin& twin : parts.twins) {
    const ArrayUse& use = accesses.arrays.at(twin.array);
    if (use.view < 0 || !ir::is_float(twin.type)) continue;
    const ViewTraits& view = facts.traits.views[use.view];
    if (view.is_active) ends.varied.push_back(twin.parameter);
    if (has_gradient[use.view] && !use.writes.empty()) ends.useful.push_back(twin.parameter);
    if (view.overlap != 0)
      ends.overlaps.push_back(
          {twin.parameter,
           overlapping.try_emplace({view.overlap, twin.type}, twin.parameter).first->second});
  }
  return parts;
}

}  // namespace knap::library::tape
