#include "library/fft/tables.hpp"

#include <list>
#include <mutex>

#include "library/fft/axis_work.hpp"
#include "library/graph/epilogue.hpp"
#include "library/graph/kernel_plan.hpp"
#include "library/graph/whole_accesses.hpp"
#include "runtime/memory/memory.hpp"

namespace knap::library::fft {
namespace {

void add_twiddles(std::vector<HostComplex>& table, const std::vector<Stage>& stages) {
  const int length = stages.back().done * stages.back().radix;
  const Roots roots(length);
  for (const Stage& s : stages) {
    if (!s.has_twiddles()) continue;
    const int done = s.done / s.rows;
    for (int block = 0; block * s.width < s.side_by_side; ++block) {
      // The last block overlaps the one before it.
      const int first = std::min(block * s.width, s.side_by_side - s.width);
      for (int k = first; k < done; k += s.side_by_side) {
        for (int64_t r = 1; r < s.radix; ++r) {
          for (int lane = 0; lane < s.width; ++lane)
            table.push_back(roots[(k + lane) * r * (length / done / s.radix)]);
        }
      }
    }
  }
}

/// Of the roots `0`, `step` and so on, below `end`.
void add_two_levels(std::vector<HostComplex>& table, int64_t order, int64_t step, int64_t end,
                    int shift) {
  const Roots roots(order);
  for (int64_t k = 0; k >> shift == 0; ++k) table.push_back(root_less_one(k * step, order));
  for (int64_t k = 0; k < end; k += step << shift) table.push_back(roots[k]);
}

/// Calls `use` with each element of the chirp.
template <class Use>
void each_of_chirp(int64_t n, Use use) {
  const Roots roots(2 * n);
  for (int64_t j = 0, square = 0; j < n; ++j) {
    use(j, roots[square]);
    square += 2 * j + 1;
    if (square >= 2 * n) square -= 2 * n;
  }
}

/// A CPU reads the two parts as separate vectors.
template <class T>
HostArray uploaded(const ArrayCall& call, const std::vector<HostComplex>& values, bool is_planar) {
  const int64_t count = std::ssize(values);
  std::vector<T> parts(2 * values.size());
  for (int64_t i = 0; i < count; ++i) {
    parts[is_planar ? i : 2 * i] = static_cast<T>(values[i].real());
    parts[is_planar ? count + i : 2 * i + 1] = static_cast<T>(values[i].imag());
  }
  const SourceLocation here = call.options;
  const UntypedSpan bytes = detail::upload_constants(
      *call.device, {reinterpret_cast<const char*>(parts.data()), parts.size() * sizeof(T)}, here);
  const Layout& layout = is_planar ? detail::layout_of<T>() : complex_layout(detail::scalar<T>);
  const HostArray all = span_of(bytes.reinterpreted(layout, here), layout, false);
  return is_planar ? zipped(detail::sliced(all, 0, count, 1, here),
                            detail::sliced(all, count, 2 * count, 1, here), here)
                   : all;
}

HostArray uploaded(const ArrayCall& call, const std::vector<HostComplex>& values, Scalar type,
                   bool is_planar) {
  return type == Scalar::f32 ? uploaded<float>(call, values, is_planar)
                             : uploaded<double>(call, values, is_planar);
}

HostArray long_chirp_spectrum(const ArrayCall& outer, const Table& table, Scalar type) {
  // The owner of the call's stream may be capturing it, and would then run nothing yet.
  const ArrayCall call = outer.on_main_stream();
  const auto wrapped_chirp = [&] {
    std::vector<HostComplex> wrapped(static_cast<size_t>(table.count));
    each_of_chirp(table.length, [&](int64_t j, HostComplex w) {
      wrapped[j] = wrapped[j == 0 ? 0 : table.count - j] =
          std::conj(w) / static_cast<double>(table.count);
    });
    return uploaded(call, wrapped, type, false);
  };
  const HostArray in =
      is_rehearsing() ? call.allocate(complex_layout(type), table.count) : wrapped_chirp();
  HostArray out;
  detail::unrecorded([&] {
    out = call.allocate(*in->layout, table.count);
    transform_axes(call, in, {{.axis = 0, .first = {table.count}}},
                   accumulator_array(*in->layout, table.count, call.options), out, type);
  });
  return span_of(detail::published(out->span), *out->layout, false);
}

class TableCache {
 public:
  using Key = std::vector<int64_t>;

  static TableCache& of(const detail::DeviceState& device) {
    static auto* const mutex = new std::mutex;
    static auto* const caches = new std::map<const detail::DeviceState*, TableCache>;
    const std::lock_guard lock(*mutex);
    return (*caches)[&device];
  }

  HostArray find(const Key& key) {
    const std::lock_guard lock(mutex_);
    const auto known = places_.find(key);
    if (known == places_.end()) return nullptr;
    newest_first_.splice(newest_first_.begin(), newest_first_, known->second);
    return known->second->second;
  }

  void add(const Key& key, const HostArray& table) {
    const int64_t limit = std::min<int64_t>(detail::memory_of(*table->device) / 16, 1 << 30);
    constexpr size_t most_tables = 512;
    const std::lock_guard lock(mutex_);
    if (places_.contains(key) || bytes_of(table) > limit) return;
    places_[key] = newest_first_.emplace(newest_first_.begin(), key, table);
    for (bytes_ += bytes_of(table); bytes_ > limit || places_.size() > most_tables;) {
      bytes_ -= bytes_of(newest_first_.back().second);
      places_.erase(newest_first_.back().first);
      newest_first_.pop_back();
    }
  }

 private:
  using Entries = std::list<std::pair<Key, HostArray>>;

  static int64_t bytes_of(const HostArray& table) { return table->size() * table->layout->size; }

  std::mutex mutex_;
  Entries newest_first_;
  std::map<Key, Entries::iterator> places_;
  int64_t bytes_ = 0;
};

}  // namespace

std::vector<Stage> stages_of(const FftSchedule& schedule, bool has_lanes) {
  std::vector<Stage> stages;
  int done = 1, twiddles = 0, at_turn = 1;
  for (const int radix : schedule.radices) {
    if (std::ssize(stages) == schedule.stages_before_turn) at_turn = done;
    const int rows = done >= schedule.rows ? schedule.rows : 1;
    const int side_by_side = has_lanes ? at_turn : done / rows;
    const int width = has_lanes && at_turn > 1 ? schedule.items_per_line : side_by_side;
    if (stages.emplace_back(Stage{radix, done, rows, side_by_side, width, twiddles}).has_twiddles())
      twiddles +=
          divide_up(side_by_side, width) * width * (done / rows / side_by_side) * (radix - 1);
    done *= radix;
  }
  return stages;
}

// The fine angles stay below a hundredth of a turn, so their rounding errors hardly show.
int Table::shift() const {
  const auto bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(length)));
  if (kind == Kind::roots) return bits > 17 ? bits / 2 : 0;
  return std::clamp(bits - 12, 0, std::max(bits - 4, 0) / 2);
}

std::vector<HostComplex> Table::values() const {
  std::vector<HostComplex> table;
  switch (kind) {
    case Kind::none: break;
    case Kind::stages: add_twiddles(table, stages); break;
    case Kind::roots:
      add_two_levels(table, length, 1, count, shift());
      if (shift() == 0) table.erase(table.begin());
      break;
    case Kind::between_passes: {
      const Roots roots(length);
      for (int64_t i = 0; i < count * fine_twiddles; ++i)
        table.push_back(roots[i / fine_twiddles * (i % fine_twiddles) % length]);
      add_two_levels(table, length, fine_twiddles, length, shift());
      break;
    }
    case Kind::chirp:
      table.reserve(static_cast<size_t>(length));
      each_of_chirp(length, [&](int64_t, HostComplex w) { table.push_back(w); });
      break;
    case Kind::chirp_spectrum: return chirp_spectrum(length, count);
  }
  return table;
}

HostArray on_device(const ArrayCall& call, const Table& table, Scalar type) {
  const bool is_computed =
      table.kind == Table::Kind::chirp_spectrum && table.count > longest_spectrum_on_host;
  TableCache::Key key{static_cast<int64_t>(table.kind), static_cast<int64_t>(type), table.length,
                      table.count, is_computed ? static_cast<int64_t>(call.options.math) : 0};
  for (const Stage& each : table.stages) key.insert(key.end(), {each.radix, each.side_by_side});
  TableCache& cache = TableCache::of(*call.device);
  if (HostArray known = cache.find(key)) return known;
  HostArray made = with_whole_accesses(
      call, is_computed ? long_chirp_spectrum(call, table, type)
                        : uploaded(call, table.values(), type, !call.is_on_gpu()));
  if (!is_computed || !is_rehearsing()) cache.add(key, made);
  return made;
}

}  // namespace knap::library::fft
