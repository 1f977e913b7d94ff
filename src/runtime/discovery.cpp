#include "runtime/discovery.hpp"

#include <algorithm>

#include "runtime/device_state.hpp"
#include "runtime/environment.hpp"

namespace knap {

namespace runtime {
namespace {

std::vector<Sighting> sightings_of(const Backend& backend) {
  std::vector<Sighting> found;
  try {
    for (const Candidate& each : backend.list())
      found.push_back({fmt::format("{}:{}", backend.name, each.which), each.kind, each.problem});
  } catch (const DriverError& error) {
    found.push_back({std::string(backend.name), Candidate::Kind::interpreter, error.what()});
  }
  return found;
}

detail::DeviceState& open_once(const NamedDevice& named) {
  static auto* const mutex = new std::mutex;
  static auto* const opened = new std::map<std::string, detail::DeviceState*>;
  const std::lock_guard lock(*mutex);
  detail::DeviceState*& device = (*opened)[named.name];
  if (device == nullptr)
    device = &detail::DeviceState::make(named.name, named.backend.open(named.which));
  return *device;
}

/// It loads no more drivers than it must, since each takes up to a second.
std::string best_device() {
  std::optional<Sighting> best;
  for (const Backend& backend : backends()) {
    for (const Sighting& each : sightings_of(backend)) {
      if (!each.problem.empty()) continue;
      if (each.kind == Candidate::Kind::gpu) return each.name;
      if (!best || each.kind < best->kind) best = each;
    }
  }
  return best ? best->name : "cpu";
}

}  // namespace

std::vector<Sighting> survey(std::span<const std::string_view> only) {
  std::vector<Sighting> all;
  for (const Backend& backend : backends()) {
    if (only.empty() || std::ranges::count(only, backend.name) > 0)
      std::ranges::move(sightings_of(backend), std::back_inserter(all));
  }
  std::ranges::stable_sort(all, {}, &Sighting::kind);
  return all;
}

size_t number_among(std::span<const Candidate> candidates, const std::string& which) {
  const auto found = std::ranges::find(candidates, which, &Candidate::which);
  if (found == candidates.end())
    throw DriverError(fmt::format("the devices are numbered 0 to {}", candidates.size() - 1));
  if (!found->problem.empty() && !found->can_load) throw DriverError(found->problem);
  return static_cast<size_t>(found - candidates.begin());
}

NamedDevice name_device(std::string_view name, detail::Here here) {
  const size_t colon = std::min(name.find(':'), name.size());
  const auto backend = std::ranges::find(backends(), name.substr(0, colon), &Backend::name);
  if (backend == backends().end()) {
    std::vector<std::string_view> known;
    for (const Backend& each : backends()) known.push_back(each.name);
    ir::fail(here, "there is no device {:?}; this build of knap has: {}", name,
             fmt::join(known, ", "));
  }
  std::string which(name.substr(std::min(colon + 1, name.size())));
  if (which.empty()) {
    const std::vector<Candidate> all = backend->list();
    const auto usable = std::ranges::find(all, "", &Candidate::problem);
    which = usable == all.end() ? all[0].which : usable->which;
  }
  return {*backend, which, fmt::format("{}:{}", backend->name, which)};
}

}  // namespace runtime

Device Device::open(std::string_view name, Here here) {
  try {
    return Device(runtime::open_once(runtime::name_device(name, here)));
  } catch (const runtime::DriverError& error) {
    ir::fail(here, "cannot open the device {:?}: {}", name, error.what());
  }
}

Device Device::open(Here here) {
  const std::string chosen = runtime::setting("KNAP_DEVICE");
  if (!chosen.empty()) return open(chosen, here);
  static const std::string& best = *new std::string(runtime::best_device());
  return open(best, here);
}

std::vector<Device> devices(detail::Here here) {
  std::vector<Device> all;
  for (const runtime::Sighting& each : runtime::survey()) {
    if (each.problem.empty()) all.push_back(Device::open(each.name, here));
  }
  return all;
}

}  // namespace knap
