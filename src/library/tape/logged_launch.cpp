#include "library/tape/logged_launch.hpp"

#include "runtime/streams/command.hpp"

namespace knap::library::tape {
namespace {

/// Pairs of what the launch writes, and a copy of it.
std::vector<std::array<Contents, 2>> copies_of_written(StreamRef where,
                                                       const runtime::Launch& launch,
                                                       const std::vector<Use>& uses) {
  std::vector<std::array<Contents, 2>> all;
  for (size_t i = 0; const runtime::LaunchArgument& each : launch.arguments) {
    const Use* use = each.layout != nullptr ? &uses[i++] : nullptr;
    if (use == nullptr || !use->is_written) continue;
    const Place& place = use->place;
    const Contents live{each.span.memory, each.span.byte_offset - place.shape.byte_offset,
                        place.bytes()};
    all.push_back({live, Contents::allocate(where, *place.block, live.range, launch.shape.here)});
    live.copy_to(where, all.back()[1], launch.shape.here);
  }
  return all;
}

}  // namespace

// How long the chains get is known only afterwards. If they did not fit, the launch is undone and
// made again.
UntypedSpan run_logged(StreamRef where, runtime::Launch launch, const std::vector<Use>& uses,
                       KernelGradient& gradient) {
  const SourceLocation here = launch.shape.here;
  const Layout& word = detail::layout_of<uint32_t>();
  const int64_t items = items_of(launch.shape);
  const bool has_chains = gradient.log().has_chains,
             is_recorded = runtime::recording_for(where.device) != nullptr;
  const auto originals = has_chains && !is_recorded ? copies_of_written(where, launch, uses)
                                                    : std::vector<std::array<Contents, 2>>();
  launch.kernel = gradient.logging_kernel;
  launch.arguments.push_back({&word, {}, true});
  launch.arguments.push_back(
      {.word = static_cast<uint64_t>(is_recorded ? Attempt::recorded : Attempt::first)});
  while (true) {
    const int64_t most = gradient.most_chunks,
                  room = most + most / 4 + (is_recorded ? items + 1024 : 0);
    UntypedSpan log =
        detail::allocate_scratch(where, word.size, gradient.log().size(items, room), here);
    if (has_chains) detail::clear(where, log.element(0, here), here);
    launch.arguments.end()[-2].span = log;
    runtime::run(where, launch);
    if (!has_chains || is_recorded) return log;
    uint32_t taken = 0;
    detail::download(log.element(0, here), word, &taken, here);
    gradient.most_chunks = std::max<int64_t>(most, taken);
    if (taken <= room) return log;
    for (const auto& [live, copy] : originals) copy.copy_to(where, live, here);
    launch.arguments.back().word = static_cast<uint64_t>(Attempt::repeated);
  }
}

}  // namespace knap::library::tape
