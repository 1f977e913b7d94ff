#include "runtime/launch/tuning_record.hpp"

#include <nlohmann/json.hpp>

#include "ir/hash.hpp"
#include "ir/types.hpp"
#include "target/target_info.hpp"

namespace knap::runtime {
namespace {

using nlohmann::json;

constexpr int tuning_version = 1;

std::string compact_text(const json& value) {
  return value.dump(-1, ' ', false, json::error_handler_t::replace);
}

}  // namespace

TuningRecord::TuningRecord(const Driver& driver, const std::string& name,
                           const detail::Layout& layout, std::span<const void* const> candidates) {
  json key{{"name", name}, {"device", driver.description}, {"target", driver.target.name}};
  for (const void* each : candidates) {
    json& scalars = key["candidates"].emplace_back();
    for (const detail::Field& field : layout.fields) {
      ir::with_type(field.type, [&]<class T>(T value) {
        std::memcpy(&value, static_cast<const char*>(each) + field.offset, sizeof(T));
        scalars.push_back(value);
      });
    }
    labels_.push_back(scalars.dump());
  }
  key_ = compact_text(key);
}

TuningRecord TuningRecord::of_tiles(const Driver& driver, TileKind kind) {
  std::vector<const void*> candidates;
  for (const uint8_t& each : tile_percentages) candidates.push_back(&each);
  return {driver, fmt::format("knap's tiles: {}", tile_kind_names[static_cast<size_t>(kind)]),
          detail::layout_of<uint8_t>(), candidates};
}

platform::Path TuningRecord::path() const {
  return platform::user_folder("KNAP_TUNING_DIR", "XDG_DATA_HOME", ".local/share") /
         (ir::to_string(ir::hash_of_bytes(key_)) + ".json");
}

std::optional<size_t> TuningRecord::recall() const {
  try {
    const json stored = json::parse(platform::read_file(path(), 1 << 26), nullptr, false);
    if (!stored.is_object() || stored.value("version", 0) != tuning_version) return std::nullopt;
    const auto winner = stored.at("winner").get<size_t>();
    return winner < labels_.size() ? std::optional(winner) : std::nullopt;
  } catch (const SystemError&) {
    return std::nullopt;
  } catch (const json::exception&) {
    return std::nullopt;
  }
}

void TuningRecord::store(size_t winner, const std::vector<double>& milliseconds) const {
  json all = json::parse(key_);
  all.update({{"version", tuning_version}, {"winner", winner}, {"milliseconds", milliseconds}});
  std::error_code ignored;  // the write below reports a failure
  std::filesystem::create_directories(path().parent_path(), ignored);
  platform::replace_file(path(), compact_text(all) + "\n",
                         static_cast<std::filesystem::perms>(0644));
}

double median_milliseconds(const std::function<double()>& timed_run) {
  timed_run();
  std::vector<double> times;
  constexpr double enough_milliseconds = 50;
  for (double spent = 0; times.size() < 3 || (times.size() < 15 && spent < enough_milliseconds);)
    spent += times.emplace_back(timed_run());
  std::ranges::sort(times);
  return times[times.size() / 2];
}

void recall_tile_scales(Driver& driver) {
  if (driver.api == Api::host) return;
  for (size_t kind = 0; kind < tile_kind_names.size(); ++kind) {
    if (const auto winner = TuningRecord::of_tiles(driver, static_cast<TileKind>(kind)).recall())
      edit_info(driver.target).tuned_scales[kind] = tile_percentages[*winner];
  }
}

}  // namespace knap::runtime
