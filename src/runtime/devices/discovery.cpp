#include "runtime/devices/discovery.hpp"

#include <algorithm>

#include "knap/buffer.hpp"
#include "knap/kernel.hpp"
#include "platform/environment.hpp"
#include "platform/float_environment.hpp"
#include "runtime/devices/device_state.hpp"
#include "runtime/launch/tuning_record.hpp"
#include "runtime/streams/recording.hpp"
#include "trace/recorder.hpp"

namespace knap {

namespace runtime {
namespace {

std::vector<DeviceInfo> devices_of(const Backend& backend) {
  const platform::DefaultFloatEnvironment defaults;
  std::vector<DeviceInfo> found;
  try {
    for (const Candidate& each : backend.list())
      found.push_back(
          {fmt::format("{}:{}", backend.name, each.which), each.kind, each.problem, each.drawback});
  } catch (const SystemError& error) {
    found.push_back({std::string(backend.name), Candidate::Kind::interpreter, error.what()});
  }
  return found;
}

template <class Key, class Open>
detail::DeviceState& open_once(const Key& key, Open open) {
  static auto* const mutex = new std::mutex;
  static auto* const opened = new std::map<Key, detail::DeviceState*>;
  const std::lock_guard lock(*mutex);
  detail::DeviceState*& device = (*opened)[key];
  const platform::DefaultFloatEnvironment defaults;
  if (device == nullptr) device = &open();
  return *device;
}

const Backend& backend_named(std::string_view device, detail::SourceLocation here) {
  const auto backend =
      std::ranges::find(backends(), device.substr(0, device.find(':')), &Backend::name);
  if (backend != backends().end()) return *backend;
  std::vector<std::string_view> known;
  for (const Backend& each : backends()) known.push_back(each.name);
  ir::fail(here, "there is no device {:?}; this build of knap has: {}", device,
           fmt::join(known, ", "));
}

/// Lower is better. A drawback puts an integrated GPU behind the CPU.
int rank_of(const DeviceInfo& device) {
  const int of_kind = 2 * static_cast<int>(device.kind);
  return device.drawback.empty()
             ? of_kind
             : of_kind + (device.kind == Candidate::Kind::integrated_gpu ? 3 : 1);
}

}  // namespace

std::string choose_device(size_t backend_count,
                          const std::function<std::vector<DeviceInfo>(size_t)>& devices_of,
                          const std::function<std::string(const std::string&)>& fault_of) {
  std::vector<DeviceInfo> others;
  for (size_t backend = 0; backend < backend_count; ++backend) {
    for (const DeviceInfo& each : devices_of(backend)) {
      if (!each.problem.empty() || each.kind == Candidate::Kind::interpreter) continue;
      if (rank_of(each) > 0) {
        others.push_back(each);
      } else if (fault_of(each.name).empty()) {
        return each.name;
      }
    }
  }
  std::ranges::stable_sort(others, {}, rank_of);
  const auto works = std::ranges::find_if(
      others, [&](const DeviceInfo& each) { return fault_of(each.name).empty(); });
  return works != others.end() ? works->name : "cpu";
}

std::string try_device(const std::string& name) try {
  const Device dev = Device::open(name);
  // No kernel can be launched while another is traced.
  if (tracing::Recorder::current_or_null() != nullptr) return "";
  const RecordingPause at_once;
  const Buffer<int> answer = dev.alloc<int>(1);
  dev.launch(Kernel{"trial", [](View<int> x) { x[0] = 1; }}, Items{1}, answer);
  return answer.read(0) == 1 ? "" : "a trial kernel gave a wrong result";
} catch (const Error& error) {
  return error.what();
}

std::vector<DeviceInfo> enumerate_devices(std::span<const std::string_view> only) {
  std::vector<DeviceInfo> all;
  for (const Backend& backend : backends()) {
    if (only.empty() || std::ranges::count(only, backend.name) > 0)
      std::ranges::move(devices_of(backend), std::back_inserter(all));
  }
  std::ranges::stable_sort(all, {}, rank_of);
  return all;
}

size_t number_among(std::span<const Candidate> candidates, const std::string& which) {
  const auto found = std::ranges::find(candidates, which, &Candidate::which);
  if (found == candidates.end())
    throw SystemError(fmt::format("the devices are numbered 0 to {}", candidates.size() - 1));
  if (!found->problem.empty() && !found->can_load) throw SystemError(found->problem);
  return static_cast<size_t>(found - candidates.begin());
}

NamedDevice name_device(std::string_view name, detail::SourceLocation here) {
  const platform::DefaultFloatEnvironment defaults;
  const size_t colon = std::min(name.find(':'), name.size());
  const Backend& backend = backend_named(name, here);
  std::string which(name.substr(std::min(colon + 1, name.size())));
  if (which.empty()) {
    const std::vector<Candidate> all = backend.list();
    const auto usable = std::ranges::find(all, "", &Candidate::problem);
    which = usable == all.end() ? all[0].which : usable->which;
  }
  return {backend, which, fmt::format("{}:{}", backend.name, which)};
}

detail::DeviceState& open_in_context(std::string_view backend, void* context, void* device,
                                     detail::SourceLocation here) {
  try {
    return open_once(std::pair(context, device), [&]() -> detail::DeviceState& {
      std::unique_ptr<Driver> driver =
          backend_named(backend, here).open_in_context(context, device);
      std::string name = fmt::format("{}:{} in the caller's context", backend, driver->number);
      recall_tile_scales(*driver);
      return detail::DeviceState::make(std::move(name), std::move(driver));
    });
  } catch (const SystemError& error) {
    ir::fail(here, "cannot use the context: {}", error.what());
  }
}

namespace {

/// The best device, or the one that KNAP_DEVICE names.
std::string default_device() {
  if (std::string chosen = platform::environment_variable("KNAP_DEVICE"); !chosen.empty())
    return chosen;
  // The CPU has no driver that could fail, so a trial would only cost time.
  const auto fault_of = [](const std::string& name) {
    return name.starts_with("cpu:") ? "" : try_device(name);
  };
  static const std::string& best = *new std::string(choose_device(
      backends().size(), [](size_t i) { return devices_of(backends()[i]); }, fault_of));
  return best;
}

}  // namespace

}  // namespace runtime

Device Device::open(std::string_view name, detail::Caller here) {
  try {
    const runtime::NamedDevice named = runtime::name_device(name, here);
    return Device(runtime::open_once(named.name, [&]() -> detail::DeviceState& {
      std::unique_ptr<runtime::Driver> driver = named.backend.open(named.which);
      runtime::recall_tile_scales(*driver);
      return detail::DeviceState::make(named.name, std::move(driver));
    }));
  } catch (const SystemError& error) {
    ir::fail(here, "cannot open the device {:?}: {}", name, error.what());
  }
}

Device Device::open(detail::Caller here) { return open(runtime::default_device(), here); }

Device detail::device_in_turn(int turn, SourceLocation here) {
  const std::string name = runtime::default_device();
  const std::string backend = name.substr(0, name.find(':'));
  if (name != backend && !platform::environment_variable("KNAP_DEVICE").empty())
    return Device::open(name, here);
  std::vector<runtime::DeviceInfo> alike =
      runtime::enumerate_devices(std::array{std::string_view(backend)});
  std::erase_if(alike, [](const runtime::DeviceInfo& each) { return !each.problem.empty(); });
  if (alike.empty()) return Device::open(name, here);  // throws with the reason
  const auto count = std::ranges::count(alike, alike[0].kind, &runtime::DeviceInfo::kind);
  return Device::open(alike[turn % count].name, here);
}

std::vector<Device> devices(detail::Caller here) {
  std::vector<Device> all;
  for (const runtime::DeviceInfo& each : runtime::enumerate_devices()) {
    try {
      if (each.problem.empty()) all.push_back(Device::open(each.name, here));
    } catch (const Error&) {
      continue;  // such as a GPU that another process has to itself
    }
  }
  return all;
}

}  // namespace knap
