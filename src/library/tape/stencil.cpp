#include "library/tape/stencil.hpp"

#include <numeric>

namespace knap::library::tape {
namespace {

/// An item is reversed again for each neighbour. That pays while it takes fewer operations than
/// this for each atomic that it saves.
constexpr int64_t cost_of_an_atomic = 150;
constexpr int64_t most_traced = 60'000;
constexpr int longest_fixed_shift = 8;

size_t shift_number(Gathering& gathering, const Point& step) {
  const auto number =
      static_cast<size_t>(std::ranges::find(gathering.shifts, step) - gathering.shifts.begin());
  if (number < gathering.shifts.size()) return number;
  gathering.shifts.push_back(step);
  auto& fixed = gathering.traits.shifts.emplace_back();
  for (size_t d = 0; d < step.size(); ++d) {
    if (std::abs(step[d]) <= longest_fixed_shift) fixed[d] = static_cast<int>(step[d]);
  }
  return number;
}

class StencilFinder {
 public:
  StencilFinder(const ReversePlan& plan, const runtime::Launch& launch,
                const std::vector<Use>& uses, const Adjoints& adjoints)
      : plan_(plan),
        f_(*plan.program),
        uses_(uses),
        adjoints_(adjoints),
        count_(launch.shape.count) {
    for (const runtime::LaunchArgument& each : launch.arguments) {
      arguments_.emplace_back(Affine{{}, static_cast<int64_t>(each.word)});
      for (int d = 0; each.layout != nullptr && d < each.span.rank; ++d)
        arguments_.insert(arguments_.end(),
                          {Affine{{}, each.span.extents[d]}, Affine{{}, each.span.strides[d]}});
    }
    const size_t extra = arguments_.size();
    arguments_.resize(extra + first_twin);
    for (int d = 0; d < count_.rank; ++d) {
      arguments_[extra + first_id + d].emplace().slopes[d] = 1;
      arguments_[extra + first_count + d] = Affine{{}, count_[d]};
      whole_.last[d] = count_[d] - 1;
    }
  }

  std::optional<Stencil> run() {
    const AffineValues everywhere = find_affine(f_, arguments_, whole_);
    for (const TwinUse& each : plan_.twins) {
      if (!each.is_own && !each.stores.empty() && !stores_once(each, everywhere))
        return std::nullopt;
    }
    // The narrowest margin that makes the most loads affine.
    std::optional<Stencil> best;
    const auto wanted =
        static_cast<size_t>(std::ranges::count_if(plan_.twins, &TwinUse::is_gatherable));
    for (int64_t margin = 0;
         8 * margin <= std::ranges::max(whole_.last) && (!best || best->gathered.size() < wanted);
         margin += std::max<int64_t>(margin, 1)) {
      Stencil found = with_margin(margin);
      if (found.gathered.size() > (best ? best->gathered.size() : 0)) best = std::move(found);
    }
    if (!best ||
        !std::ranges::all_of(best->launches, [&](const Gathering& each) { return pays(each); }))
      return std::nullopt;
    for (size_t i = 0; i < plan_.twins.size(); ++i) {
      const TwinUse& twin = plan_.twins[i];
      const Use& use = uses_[twin.view];
      best->is_spent.push_back(twin.is_own ? use.is_replaced
                                           : !twin.stores.empty() &&
                                                 (!use.was_active || replaces_all(twin)));
      const bool has_work =
          twin.is_own ? use.was_active && (!use.is_replaced || !twin.loads.empty())
                      : !twin.loads.empty() || (!twin.stores.empty() && !best->is_spent[i]);
      best->is_all = best->is_all && (best->gathered.contains(i) || !has_work);
    }
    return best;
  }

 private:
  int64_t scalars_in(const TwinUse& twin) const {
    return uses_[twin.view].place.layout->size / ir::size_of(twin.type);
  }

  /// The element that each item accesses, if those all differ and are in the view's range.
  std::optional<Place> elements_at(const TwinUse& twin, const Affine& index) const {
    const Place& whole = uses_[twin.view].place;
    const int64_t scalars = scalars_in(twin);
    Place place = whole;
    place.shape.byte_offset += (index.offset - field_of(twin, index)) * ir::size_of(twin.type);
    place.shape.rank = count_.rank;
    place.shape.extents = count_.sizes;
    place.shape.strides = {};
    for (int d = 0; d < count_.rank; ++d) {
      if (index.slopes[d] % scalars != 0) return std::nullopt;
      place.shape.strides[d] = index.slopes[d] / scalars;
    }
    const bool is_inside =
        whole.block != nullptr && whole.bytes().common(place.bytes()) == place.bytes();
    return is_inside && !place.overlaps_itself() ? std::optional(place) : std::nullopt;
  }

  int64_t field_of(const TwinUse& twin, const Affine& index) const {
    return (index.offset % scalars_in(twin) + scalars_in(twin)) % scalars_in(twin);
  }

  /// Then a neighbour can read the gradient of what an item stored.
  bool stores_once(const TwinUse& twin, const AffineValues& values) const {
    std::optional<Place> first;
    std::set<int64_t> fields;
    return twin.is_only_stored && std::ranges::all_of(twin.stores, [&](Value store) {
             const std::optional<Affine>& index = values[f_[store].args[1]];
             if (!index) return false;
             const std::optional<Place> place = elements_at(twin, *index);
             if (!first) first = place;
             return place && place == first && fields.insert(field_of(twin, *index)).second;
           });
  }

  bool replaces_all(const TwinUse& twin) const {
    const Place& place = uses_[twin.view].place;
    return twin.always_stores && std::ssize(twin.stores) == scalars_in(twin) && place.is_dense() &&
           place.shape.size() == count_.sizes.product();
  }

  /// The step between two items whose indices are `distance` apart.
  std::optional<Point> step_for(const Point& slopes, int64_t distance) const {
    std::vector<int> order(count_.rank);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, std::greater(), [&](int d) { return std::abs(slopes[d]); });
    Point step{};
    for (const int d : order) {
      if (count_[d] == 1) continue;
      step[d] = std::llround(static_cast<double>(distance) / static_cast<double>(slopes[d]));
      distance -= step[d] * slopes[d];
    }
    return distance == 0 ? std::optional(step) : std::nullopt;
  }

  /// The step of each load to the owner of its element, if `centre` is the index that an item owns.
  std::optional<std::vector<Point>> steps_from(const TwinUse& twin, const Affine& centre,
                                               const std::vector<Affine>& indices,
                                               const Box& interior) const {
    std::vector<Point> steps;
    for (const Affine& each : indices) {
      const std::optional<Point> step =
          step_for(centre.slopes,
                   each.offset - field_of(twin, each) - (centre.offset - field_of(twin, centre)));
      if (!step || each.slopes != centre.slopes) return std::nullopt;
      for (int d = 0; d < count_.rank; ++d) {
        if (std::abs((*step)[d]) > interior.first[d]) return std::nullopt;
      }
      steps.push_back(*step);
    }
    return steps;
  }

  void add_twin(Stencil& stencil, size_t number, const AffineValues& values) const {
    const TwinUse& twin = plan_.twins[number];
    std::vector<Affine> indices;
    for (const Value each : twin.loads) {
      const std::optional<Affine>& index = values[f_[each].args[1]];
      if (!index) return;
      indices.push_back(*index);
    }
    // A stencil need not read its own centre.
    std::vector<Affine> centres{{indices[0].slopes, 0}};
    centres.insert(centres.end(), indices.begin(), indices.end());
    for (const Affine& centre : centres) {
      const std::optional<Place> owned = elements_at(twin, centre);
      const auto steps = owned ? steps_from(twin, centre, indices, stencil.interior) : std::nullopt;
      if (!owned || !steps) continue;
      const auto is_apart = [&](const Gathering& each) {
        return std::ranges::none_of(
            each.owned, [&](const auto& other) { return other.second.overlaps(*owned); });
      };
      const bool is_untouched =
          !adjoints_.has(*owned) && std::ranges::all_of(stencil.launches, is_apart);
      Gathering& gathering = stencil.launches.empty() || !is_apart(stencil.launches.back())
                                 ? stencil.launches.emplace_back()
                                 : stencil.launches.back();
      for (size_t k = 0; k < indices.size(); ++k)
        gathering.traits.taps[twin.loads[k]] = {
            number, shift_number(gathering, (*steps)[k]),
            field_of(twin, indices[k]) * ir::size_of(twin.type)};
      gathering.traits.is_fresh[number] = is_untouched && owned->is_dense() &&
                                          &twin_layout(*owned->layout, twin.type) == owned->layout;
      gathering.owned.emplace(number, *owned);
      stencil.gathered.insert(number);
      return;
    }
  }

  Stencil with_margin(int64_t margin) const {
    Stencil stencil;
    for (int d = 0; d < count_.rank; ++d) {
      stencil.interior.first[d] = std::min(margin, whole_.last[d] / 4);
      stencil.interior.last[d] = whole_.last[d] - stencil.interior.first[d];
    }
    const AffineValues values = find_affine(f_, arguments_, stencil.interior);
    for (size_t i = 0; i < plan_.twins.size(); ++i) {
      if (plan_.twins[i].is_gatherable) add_twin(stencil, i, values);
    }
    if (margin <= longest_fixed_shift) {
      for (Gathering& each : stencil.launches) {
        for (int d = 0; d < count_.rank; ++d)
          each.traits.margins[d] = static_cast<int>(stencil.interior.first[d]);
      }
    }
    return stencil;
  }

  bool pays(const Gathering& gathering) const {
    int64_t cost = 0;
    for (const Op& op : f_.ops)
      cost += op.is_loop()                                          ? most_traced
              : op.code == Opcode::call                             ? 20
              : op.code == Opcode::compute && ir::is_float(op.type) ? 1
                                                                    : 0;
    const int64_t repeats = std::ssize(gathering.shifts);
    return repeats * f_.size() <= most_traced &&
           (repeats - (plan_.twins.size() > 2 ? 0 : 1)) * cost <=
               cost_of_an_atomic * std::ssize(gathering.traits.taps);
  }

  const ReversePlan& plan_;
  const ir::Function& f_;
  const std::vector<Use>& uses_;
  const Adjoints& adjoints_;
  const Extents count_;
  Box whole_;
  std::vector<std::optional<Affine>> arguments_;
};

}  // namespace

std::optional<Stencil> find_stencil(const ReversePlan& plan, const runtime::Launch& launch,
                                    const std::vector<Use>& uses, const Adjoints& adjoints) {
  if (std::ranges::none_of(plan.twins, &TwinUse::is_gatherable)) return std::nullopt;
  return StencilFinder(plan, launch, uses, adjoints).run();
}

}  // namespace knap::library::tape
