// Each step makes a view of some rank, with any strides, and one call on it.
#include "fuzz/data.hpp"

namespace knap::fuzz {
namespace {

template <int Rank>
class ShapeStep : DataRun {
  using Shape = std::array<int64_t, Rank>;

 public:
  /// The form of the view comes from `dice`, so that the cases of a program share their kernels.
  ShapeStep(const Device& dev, uint64_t data_seed, Dice& dice) : DataRun(dev, data_seed) {
    const std::vector<int> order = dice.permutation(Rank);
    const int longest = dice.below(Rank);
    Shape own{}, whole{}, corner{};
    int64_t room = any_size();
    for (const int d : dice.permutation(Rank)) {
      own[d] = d == longest || dice.below(4) == 0
                   ? 1
                   : 1 + data_.below(std::min<int64_t>(room, data_.one_of({3, 3, 40})));
      room /= own[d];
    }
    own[longest] = room;
    for (int d = 0; d < Rank; ++d)
      whole[d] = own[d] + (corner[d] = dice.below(2 * Rank) == 0 ? 1 : 0);
    const Span<int> memory = upload(any_keys<int>(static_cast<int>(size_of(whole))));
    const Span<int, Rank> tile =
        std::apply([&](auto... each) { return memory.reshape(each...); }, whole).tile(corner, own);
    std::array<int, Rank> dimensions{};
    std::ranges::copy(order, dimensions.begin());
    if (dice.below(3) == 0) std::ranges::sort(dimensions);
    view_ = std::apply([&](auto... each) { return tile.permuted(each...); }, dimensions);
    shape_ = view_.shape();

    const std::vector<int> stored = memory.download();
    each_position(shape_, [&](const Shape& at) {
      Shape there{};
      for (int d = 0; d < Rank; ++d) there[dimensions[d]] = at[d] + corner[dimensions[d]];
      elements_.push_back(stored[number_of(there, whole)]);
    });
  }

  std::string run(Dice& dice) {
    const std::vector<int> axes = dice.permutation(Rank);
    switch (dice.below(6)) {
      case 0: return difference(evaluate(view_).download(), elements_, "a copy");
      case 1: return broadcasts(dice);
      case 2: return reduces(Axes{axes[0]});
      case 3: return reduces(Axes{axes[0], axes[1] - Rank});
      case 4: return scans(axes[0], dice.below(2) == 0);
      default: return sorts(axes[0]);
    }
  }

 private:
  static int64_t size_of(const Shape& shape) {
    return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies<>{});
  }

  /// A position's number in row-major order. A dimension of 1 is broadcast.
  static int64_t number_of(const Shape& at, const Shape& shape) {
    int64_t number = 0;
    for (int d = 0; d < Rank; ++d) number = number * shape[d] + at[d] % shape[d];
    return number;
  }

  static void each_position(const Shape& shape, const std::function<void(const Shape&)>& use) {
    Shape at{};
    for (int64_t left = size_of(shape); left > 0; --left) {
      use(at);
      for (int d = Rank - 1; d >= 0 && ++at[d] == shape[d]; --d) at[d] = 0;
    }
  }

  /// For each element of the result of a reduction along the axes, the numbers of its elements.
  std::vector<std::vector<int64_t>> lines_along(std::span<const int64_t> axes) const {
    Shape rest = shape_;
    for (const int64_t axis : axes) rest[(axis + Rank) % Rank] = 1;
    std::vector<std::vector<int64_t>> lines(size_of(rest));
    each_position(shape_, [&](const Shape& at) {
      lines[number_of(at, rest)].push_back(number_of(at, shape_));
    });
    return lines;
  }

  std::string broadcasts(Dice& dice) {
    Shape thin = shape_;
    for (int64_t& each : thin) each = dice.below(2) == 0 ? 1 : each;
    const std::vector<int> other = any_keys<int>(static_cast<int>(size_of(thin)));
    const std::vector<int> row = any_keys<int>(static_cast<int>(shape_.back()));
    const int number = data_.below(99);
    std::vector<int> wanted;
    each_position(shape_, [&](const Shape& at) {
      wanted.push_back(
          std::max(elements_[wanted.size()] ^ other[number_of(at, thin)], row[at.back()] & number));
    });
    const Span<int, Rank> b =
        std::apply([&](auto... each) { return upload(other).reshape(each...); }, thin);
    return difference(evaluate(max(view_ ^ b, upload(row) & number)).download(), wanted,
                      "an expression");
  }

  template <size_t N>
  std::string reduces(const Axes<N>& axes) {
    std::vector<uint32_t> sums;
    std::vector<int> last_odd;
    std::vector<int64_t> largest;
    for (const std::vector<int64_t>& line : lines_along(axes.knap_axes)) {
      sums.push_back(0);
      last_odd.push_back(6);
      for (const int64_t i : line) {
        sums.back() += static_cast<uint32_t>(elements_[i]);
        if (elements_[i] % 2 != 0) last_odd.back() = elements_[i];
      }
      largest.push_back(
          std::ranges::max_element(line, {}, [&](int64_t i) { return elements_[i]; }) -
          line.begin());
    }
    const auto later_if_odd = [](auto a, auto b) { return select((b & 1) != 0, b, a); };
    return difference(reduce(cast<uint32_t>(view_), 0U, std::plus<>{}, axes).download(), sums,
                      "a sum along axes") +
           difference(reduce(view_, 6, later_if_odd, axes).download(), last_odd,
                      "reduce along axes") +
           difference(argmax(view_, axes).download(), largest, "argmax along axes");
  }

  std::string scans(int64_t axis, bool is_inclusive) {
    std::vector<int> wanted = elements_;
    for (const std::vector<int64_t>& line : lines_along({&axis, 1})) {
      int total = is_inclusive ? 0 : 5;
      for (const int64_t i : line)
        wanted[i] = (total ^= elements_[i]) ^ (is_inclusive ? 0 : elements_[i]);
    }
    is_inclusive ? inclusive_scan(view_, Axes{axis}, std::bit_xor<>{}, view_)
                 : exclusive_scan(view_, 5, Axes{axis}, std::bit_xor<>{}, view_);
    return difference(evaluate(view_).download(), wanted, "a scan along an axis");
  }

  std::string sorts(int64_t axis) {
    std::vector<int> wanted = elements_;
    for (const std::vector<int64_t>& line : lines_along({&axis, 1})) {
      std::vector<int> keys;
      for (const int64_t i : line) keys.push_back(elements_[i]);
      std::ranges::sort(keys);
      for (size_t k = 0; k < line.size(); ++k) wanted[line[k]] = keys[k];
    }
    sort(view_, Axes{axis});
    return difference(evaluate(view_).download(), wanted, "a sort along an axis");
  }

  Span<int, Rank> view_;
  Shape shape_{};
  /// In row-major order.
  std::vector<int> elements_;
};

struct ShapeRun {
  std::string step(Dice dice) const {
    switch (dice.below(4)) {
      case 0: return ShapeStep<3>(dev, data_seed, dice).run(dice);
      case 1: return ShapeStep<8>(dev, data_seed, dice).run(dice);
      default: return ShapeStep<4>(dev, data_seed, dice).run(dice);
    }
  }

  Device dev;
  uint64_t data_seed;
};

}  // namespace

std::string run_shapes(const Program& program, uint64_t data_seed, const Device& dev) {
  return run_each_step<ShapeRun>(program, data_seed, dev);
}

}  // namespace knap::fuzz
