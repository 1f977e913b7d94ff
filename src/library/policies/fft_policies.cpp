#include "library/policies/fft_policies.hpp"

#include <bit>
#include <cmath>
#include <map>
#include <mutex>
#include <numeric>

#include <functional>
#include <ranges>
#include "ir/sizes.hpp"
#include "ir/types.hpp"

namespace knap::library {
namespace {

using ir::divide_up;
using Radices = std::vector<int>;

// These two define the reproducible bits. A line of `double`s fits any device's shared memory.
constexpr int longest_reproducible_pass = 1024;
constexpr int largest_reproducible_radix = 8;

int element_bytes(const FftContext& c) { return 2 * ir::size_of(c.type); }
bool is_on_gpu(const FftContext& c) { return execution_of(c.target) == Execution::gpu; }

/// In ascending order, without any above `largest_prime_radix`.
std::vector<int> small_prime_factors(int64_t n) {
  std::vector<int> primes;
  for (int p = 2; p <= largest_prime_radix; ++p) {
    for (; n > 0 && n % p == 0; n /= p) primes.push_back(p);
  }
  return primes;
}

template <class Iterator>
int64_t product_of(Iterator first, Iterator end) {
  return std::accumulate(first, end, int64_t{1}, std::multiplies());
}

/// Calls `use` with each way to write `n` as a product of radices, in descending order. A prime may
/// exceed `largest`.
void each_factorisation(int n, int largest, Radices& so_far,
                        const std::function<void(const Radices&)>& use) {
  if (n == 1) return use(so_far.empty() ? Radices{1} : so_far);
  for (int radix = so_far.empty() ? std::max(largest, largest_prime_radix) : so_far.back();
       radix > 1; --radix) {
    if (n % radix != 0 || (radix > largest && small_prime_factors(radix).size() > 1)) continue;
    so_far.push_back(radix);
    each_factorisation(n / radix, largest, so_far, use);
    so_far.pop_back();
  }
}

/// The fewest stages, with radices as alike as they can be.
Radices fewest_stages(int n, int largest) {
  const auto rank = [](const Radices& r) {
    return std::pair(r.size(), std::accumulate(r.begin(), r.end(), 0));
  };
  Radices best, so_far;
  each_factorisation(n, largest, so_far, [&](const Radices& each) {
    if (best.empty() || rank(each) < rank(best)) best = each;
  });
  return best;
}

/// Roughly the instructions that a stage spends on each element, with its loads and stores.
double stage_cost(int radix) {
  double cost = 12;
  for (const int p : small_prime_factors(radix)) cost += p == 2 ? 2.3 : p + 2;
  return cost;
}

/// The elements that a group of a GPU may hold. They fill five eighths of an H100's registers.
int64_t gpu_tile_elements(const FftContext& c) {
  const int64_t bytes = std::min<int64_t>(c.target.max_shared_bytes * 7 / 8, 160 << 10);
  return std::min<int64_t>(bytes / element_bytes(c), int64_t{32} * c.target.max_group_size);
}

int64_t longest_pass(const FftContext& c, int64_t neighbours, bool is_only_pass) {
  if (c.math == Math::reproducible) return longest_reproducible_pass;
  if (info_of(c.target).has_miniature_policies) return neighbours == 1 ? 128 : 32;
  if (is_on_gpu(c)) {
    // Lines side by side are read in runs of at least a sector.
    const int run_bytes = is_only_pass ? 32 : 64;
    return std::max<int64_t>(
        gpu_tile_elements(c) / std::min<int64_t>(neighbours, run_bytes / element_bytes(c)), 32);
  }
  // A group has two copies of a line that its lanes share, and up to four of lines side by side.
  // Longer ones would leave the second cache too often to gain from a single pass.
  const int64_t lanes = c.target.subgroup_size;
  const int64_t bytes = neighbours < lanes ? 1 << 20 : (256 << 10) / lanes;
  return std::min(bytes, c.target.max_shared_bytes / 4) / element_bytes(c);
}

/// The time for an element, relative to other schedules of the same length.
double gpu_cost(const FftContext& c, const FftSchedule& s, int length, int64_t neighbours) {
  double cost = 0;
  // Short runs take an exchange of their own.
  for (const int radix : {s.radices.front(), s.radices.back()}) {
    if (neighbours == 1 && !is_coalesced(c.type, std::min(length / radix, s.items_per_line)))
      cost += stage_cost(1);
  }
  int held = 0;
  for (const int radix : s.radices) {
    const int each = divide_up(length / radix, s.items_per_line) * radix;
    cost += stage_cost(radix) * each * s.items_per_line / length;
    held = std::max(held, each);
  }
  const int items = s.items_per_line * s.lines;
  const int threads = divide_up(items, c.target.subgroup_size) * c.target.subgroup_size;
  const double registers = 1.25 * held * element_bytes(c) / 4 + 22;
  const double spilled = std::max(registers / std::min(65536.0 / threads, 255.0), 1.0);
  // More registers leave room for fewer threads, and fewer elements keep fewer loads in flight.
  const double occupancy = 1 + std::max(registers - 64, 0.0) / 400 + 0.5 / held;
  return cost * threads / items * spilled * spilled * occupancy;
}

int lines_in_gpu_group(const FftContext& c, const FftLines& given, int items_per_line) {
  const int64_t room = std::max<int64_t>(gpu_tile_elements(c) / given.length, 1);
  const bool is_long = c.type == detail::Scalar::f32 && given.length > 512;
  int64_t lines = std::max((is_long || given.neighbours > 1 ? 128 : 64) / items_per_line, 1);
  if (given.neighbours > 1) {
    int64_t wanted = given.is_mirrored ? 32 : 16;
    // Two groups of half the size overlap their loads with each other's arithmetic.
    if (2 * wanted > room) wanted = std::max<int64_t>(room / 2, 4);
    lines = static_cast<int64_t>(
        std::bit_floor(static_cast<uint64_t>(std::min(std::max(lines, wanted), room))));
    if (given.neighbours * items_per_line >= 128) lines = std::min(lines, given.neighbours);
  }
  return static_cast<int>(std::min(lines, room));
}

FftSchedule gpu_schedule(const FftContext& c, const FftLines& lines) {
  const int length = lines.length, rows = lines.rows;
  FftSchedule best;
  double least = INFINITY;
  const auto consider = [&](const Radices& radices) {
    for (const int radix : radices) {
      for (int rounds = 1; rounds * radix <= 256; ++rounds) {
        const int items = divide_up(length / radix, rounds);
        const FftSchedule each{radices, lines_in_gpu_group(c, lines, items), items, 0, rows};
        if (items * each.lines > c.target.max_group_size) continue;
        const double cost = gpu_cost(c, each, length, lines.neighbours);
        if (cost < least) std::tie(best, least) = std::tie(each, cost);
        if (rounds * radix >= 32 || items == 1) break;
      }
    }
  };
  Radices so_far;
  if (c.math == Math::reproducible) {
    consider(fewest_stages(length, largest_reproducible_radix));
  } else {
    // With a radix of 32, a short row would have too few work-items to read it well.
    const int largest =
        c.type == detail::Scalar::f32 && (lines.neighbours > 1 || length > 512) ? 32 : 16;
    each_factorisation(length / rows, largest, so_far, [&](const Radices& along_rows) {
      Radices all = rows > 1 ? fewest_stages(rows, largest) : Radices{};
      all.insert(all.end(), along_rows.begin(), along_rows.end());
      consider(all);
    });
  }
  return best;
}

// A butterfly should fit the vector registers, of which a `double` takes two.
Radices cpu_radices(const FftContext& c, int length) {
  if (c.math == Math::reproducible) return fewest_stages(length, largest_reproducible_radix);
  const bool has_few_registers = c.type == detail::Scalar::f64 && c.target.subgroup_size < 16;
  return fewest_stages(length, has_few_registers ? 6 : 10);
}

/// If lanes share a line, they go along one of its two factors at a time, in whole vectors.
double cost_within_line(const FftSchedule& s, int length, int lanes) {
  const int64_t first = product_of(s.radices.begin(), s.radices.begin() + s.stages_before_turn);
  if (std::min(first, length / first) < lanes) return INFINITY;
  double cost = 0;
  for (int stage = 0; stage < std::ssize(s.radices); ++stage) {
    const auto across = static_cast<int>(stage < s.stages_before_turn ? length / first : first);
    cost += stage_cost(s.radices[stage]) * divide_up(across, lanes) * lanes / across;
  }
  // Alike factors keep the least in the first cache.
  return cost + static_cast<double>(std::max(first, length / first)) / 64;
}

FftSchedule cpu_schedule(const FftContext& c, int length, int64_t neighbours) {
  const int lanes = c.target.subgroup_size;
  const int vector_bytes = length * lanes * element_bytes(c);
  const int tile_bytes = neighbours == 1 ? 8 << 10 : 256 << 10;
  const int most_vectors = neighbours == 1 ? 64 : 512 / (lanes * element_bytes(c));
  const auto vectors = static_cast<int>(std::bit_floor(
      static_cast<unsigned>(std::max(std::min(tile_bytes / vector_bytes, most_vectors), 1))));
  FftSchedule best{cpu_radices(c, length), lanes * vectors};
  if (neighbours >= lanes || lanes == 1) return best;

  // A lane for each line takes a second transposition, and more of the cache.
  double least = vector_bytes > (64 << 10) ? INFINITY : 12;
  for (const int radix : best.radices)
    least += stage_cost(radix) * (vector_bytes > (16 << 10) ? 1.3 : 1);
  const auto consider = [&](const Radices& radices, size_t before_turn) {
    const FftSchedule each{radices, 1, lanes, static_cast<int>(before_turn)};
    const double cost = cost_within_line(each, length, lanes);
    if (cost < least) std::tie(best, least) = std::tie(each, cost);
  };
  if (c.math == Math::reproducible) {
    const Radices fixed = best.radices;
    for (size_t before = 1; before < fixed.size(); ++before) consider(fixed, before);
    return best;
  }
  for (int first = lanes; first * lanes <= length; ++first) {
    if (length % first != 0) continue;
    Radices radices = cpu_radices(c, first);
    const size_t before = radices.size();
    std::ranges::copy(cpu_radices(c, length / first), std::back_inserter(radices));
    consider(radices, before);
  }
  return best;
}

}  // namespace

bool is_smooth(int64_t length) {
  const std::vector<int> primes = small_prime_factors(length);
  return product_of(primes.begin(), primes.end()) == length;
}

int64_t fast_length(int64_t length) {
  int64_t best = 0, least = INT64_MAX;
  // Each odd factor comes with what it adds to an element's time, in percent.
  for (const auto& [odd, extra] : {std::pair{1, 0}, {3, 8}, {5, 12}, {7, 16}, {9, 16}, {15, 20}}) {
    const auto each =
        odd *
        static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(divide_up(length, int64_t{odd}))));
    if (each * (100 + extra) < least) std::tie(best, least) = std::pair(each, each * (100 + extra));
  }
  return best;
}

std::vector<int> fft_passes(const FftContext& context, int64_t length, int64_t neighbours) {
  if (length <= longest_pass(context, neighbours, true)) return {static_cast<int>(length)};
  const int64_t longest = longest_pass(context, INT64_MAX, false);
  const std::vector<int> primes = small_prime_factors(length);
  for (size_t count = 2;; ++count) {
    std::vector<int64_t> passes(count, 1);
    for (const int p : primes | std::views::reverse) *std::ranges::min_element(passes) *= p;
    std::ranges::sort(passes, std::greater());
    if (passes[0] <= longest) return {passes.begin(), passes.end()};
  }
}

// Reproducible results take one axis at a time, as a CPU does.
bool fuses_plane(const FftContext& context, int64_t points, int64_t neighbours) {
  return is_on_gpu(context) && context.math != Math::reproducible &&
         points <= longest_pass(context, neighbours, true);
}

// A search takes up to a millisecond, so its result is kept.
FftSchedule fft_schedule(const FftContext& context, FftLines lines) {
  using Key = std::tuple<const Target*, bool, detail::Scalar, FftLines>;
  static auto* const mutex = new std::mutex;
  static auto* const known = new std::map<Key, FftSchedule>;
  lines.neighbours = std::min<int64_t>(lines.neighbours, 128);
  const std::lock_guard lock(*mutex);
  FftSchedule& schedule =
      (*known)[{&context.target, context.math == Math::reproducible, context.type, lines}];
  if (schedule.radices.empty())
    schedule = is_on_gpu(context) ? gpu_schedule(context, lines)
                                  : cpu_schedule(context, lines.length, lines.neighbours);
  return schedule;
}

FftSchedule fft_schedule_in_group(const FftContext& context, int length, int items) {
  const int largest = context.math == Math::reproducible ? largest_reproducible_radix
                                                         : std::clamp(length / items, 4, 16);
  return {fewest_stages(length, largest), 1, items};
}

int64_t convolution_block(int64_t length, int64_t taps) {
  const auto block = static_cast<int64_t>(
      std::bit_ceil(static_cast<uint64_t>(std::clamp<int64_t>(8 * taps, 1024, 8192))));
  return 2 * taps <= block && length > std::max<int64_t>(2 * block, 8192) ? block : 0;
}

// A run that is not whole sectors wastes the two at its ends.
bool is_coalesced(detail::Scalar type, int64_t run) {
  const int64_t bytes = run * 2 * ir::size_of(type);
  return bytes >= (bytes % 32 == 0 ? 64 : 128);
}

}  // namespace knap::library
