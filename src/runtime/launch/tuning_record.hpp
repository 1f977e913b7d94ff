// Tuning results, each in a file of its own.
#pragma once

#include <optional>
#include <vector>

#include <functional>
#include "knap/detail/layout.hpp"
#include "platform/files.hpp"
#include "runtime/driver.hpp"
#include "target/tile_scales.hpp"

namespace knap::runtime {

/// The result for one name, list of candidates and kind of device.
class TuningRecord {
 public:
  TuningRecord(const Driver& driver, const std::string& name, const detail::Layout& layout,
               std::span<const void* const> candidates);
  /// For one of the library's own tile scales. The candidates are `tile_percentages`.
  static TuningRecord of_tiles(const Driver& driver, TileKind kind);

  const std::string& label(size_t candidate) const { return labels_[candidate]; }
  platform::Path path() const;

  std::optional<size_t> recall() const;
  /// Throws a `SystemError` if the file cannot be written.
  void store(size_t winner, const std::vector<double>& milliseconds) const;

 private:
  /// Compact JSON.
  std::string key_;
  std::vector<std::string> labels_;
};

/// The median of up to 15 runs, after one that warms up.
double median_milliseconds(const std::function<double()>& timed_run);

/// Gives a GPU's target the scales that `knap tune` has stored for it.
void recall_tile_scales(Driver& driver);

}  // namespace knap::runtime
