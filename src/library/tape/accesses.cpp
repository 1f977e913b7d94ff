#include "library/tape/accesses.hpp"

namespace knap::library::tape {
namespace {

using analysis::Uniform;

bool has_any_in(const Values& sorted, Value begin, Value end) {
  const auto first = std::ranges::lower_bound(sorted, begin);
  return first != sorted.end() && *first < end;
}

/// If the coordinates of different items always differ, the dimension of the launch that makes
/// them.
std::optional<int> separating_dimension(const std::vector<std::optional<Progression>>& all) {
  if (!all[0]) return std::nullopt;
  const Progression& first = all[0].value();
  int64_t lowest = first.constant, highest = first.constant;
  for (const std::optional<Progression>& each : all) {
    if (!each || each->dimension != first.dimension || each->scale != first.scale ||
        each->rest != first.rest)
      return std::nullopt;
    lowest = std::min(lowest, each->constant);
    highest = std::max(highest, each->constant);
  }
  return highest - lowest < std::abs(first.scale) ? std::optional(first.dimension) : std::nullopt;
}

}  // namespace

Accesses::Accesses(const Recorder& r, const FlatKernel& kernel, const LaunchTraits& traits,
                   bool is_checked)
    : offsets(kernel.function, -1),
      sources(kernel.function, Source::memory),
      homes(kernel.function),
      agreement(kernel.function),
      company(kernel.function),
      kernel_(kernel),
      f_(kernel.function),
      traits_(traits),
      regions_(f_),
      outermost_loop_(f_, no_value) {
  for (Value v = 0; v < f_.size(); ++v) {
    const Op& op = f_[v];
    if (const Value parent = regions_.parent(v); parent != no_value)
      outermost_loop_[v] = outermost_loop_[parent] == no_value && f_[parent].is_loop()
                               ? parent
                               : outermost_loop_[parent];
    if (op.code == Opcode::barrier) barriers_.push_back(v);
    if (!op.is_access() || f_[op.args[0]].space == ir::Space::local) continue;
    ArrayUse& use = arrays[op.args[0]];
    if (f_[op.args[0]].code == Opcode::parameter) use.view = f_.view_number(f_[op.args[0]].index);
    use.accesses.push_back(v);
    if (op.args.size() > 2) use.writes.push_back(v);
  }
  const Coordinates coordinates(kernel);
  for (auto& [array, use] : arrays) {
    if (use.view >= 0) describe_view(use, coordinates, !r.kernel.module.contiguity_checks.empty());
    for (const Value each : use.writes)
      first_writes_.try_emplace({array, offsets[each]},
                                is_in_loop(each) ? outermost_loop_[each] : each);
  }
  // What the log gives back is uniform only in a group, which can say so.
  for (const bool of_views : {true, false}) {
    for (Value v = 0; v < f_.size(); ++v) {
      if (is_visible(v) && f_[v].code != Opcode::store && (array_of(v).view >= 0) == of_views)
        sources[v] = source_of(v);
    }
    if (of_views) find_uniformity(r);
  }
  find_homes(is_checked);
}

void Accesses::describe_view(ArrayUse& use, const Coordinates& coordinates, bool is_reshaped) {
  const ViewTraits& view = traits_.views[use.view];
  // By the view's dimension, and then by access.
  std::vector<std::vector<std::optional<Progression>>> progressions;
  bool is_understood = view.overlap == 0 && !is_reshaped;
  for (const Value each : use.accesses) {
    const auto element = coordinates.of(f_[each], kernel_.views[use.view], *view.layout);
    is_understood = is_understood && element;
    if (!element) continue;
    offsets[each] = element->offset;
    progressions.resize(element->position.size());
    for (size_t d = 0; d < progressions.size(); ++d)
      progressions[d].push_back(coordinates.progression_of(element->position[d]));
  }
  if (!is_understood) return;
  std::set<int> separated;
  use.is_own =
      progressions.size() == kernel_.ids.size() &&
      std::ranges::none_of(use.accesses, [&](Value v) { return f_[v].code == Opcode::atomic; });
  for (int d = 0; d < std::ssize(progressions); ++d) {
    const std::optional<int> dimension = separating_dimension(progressions[d]);
    if (dimension) separated.insert(*dimension);
    use.is_own = use.is_own && dimension == d && progressions[d][0].value().is_id();
  }
  use.is_exclusive = separated.size() == kernel_.ids.size();
  if (!use.is_own) return;
  for (const Value each : use.accesses) {
    FieldUse& field =
        use.fields.try_emplace(offsets[each], FieldUse{f_[each].type, each}).first->second;
    const bool stores = f_[each].code == Opcode::store;
    field.is_replaced =
        field.is_replaced || (stores && !field.is_loaded && regions_.parent(each) == no_value);
    (stores ? field.is_stored : field.is_loaded) = true;
  }
}

bool Accesses::is_written_in(Value array, Value begin, Value end) const {
  const ArrayUse& use = arrays.at(array);
  const int overlap = use.view < 0 ? 0 : traits_.views[use.view].overlap;
  if (overlap == 0) return has_any_in(use.writes, begin, end);
  return std::ranges::any_of(arrays, [&](const auto& each) {
    const ArrayUse& other = each.second;
    return other.view >= 0 && traits_.views[other.view].overlap == overlap &&
           has_any_in(other.writes, begin, end);
  });
}

Value Accesses::statement_around(Value v) const {
  const Value region = regions_.parent(v);
  return region != no_value && f_[region].code == Opcode::else_ ? regions_.opener(region) : region;
}

// Outside a loop the log is the smaller, since keeping a view means copying all of it.
Source Accesses::source_of(Value load) const {
  const Value array = f_[load].args[0];
  if (f_[load].code == Opcode::atomic) return Source::log;
  if (array_of(load).view < 0) return can_be_filled_again(load) ? Source::memory : Source::log;
  if (!is_written_in(array, 0, f_.size())) return Source::memory;
  if (!is_in_loop(load) || array_of(load).is_own) return Source::log;
  if (offsets[load] < 0 || traits_.views[array_of(load).view].overlap != 0)
    return is_written_in(array, 0, regions_.end(outermost_loop_[load])) ? Source::log
                                                                        : Source::memory;
  for (const int64_t offset : {int64_t{-1}, offsets[load]}) {
    const auto write = first_writes_.find({array, offset});
    if (write != first_writes_.end() && write->second < load) return Source::log;
  }
  return Source::memory;
}

// Only a whole group can save a shared array, so no snapshot of it may be needed where items have
// parted ways.
bool Accesses::can_be_filled_again(Value load) const {
  const ArrayUse& use = array_of(load);
  if (std::ranges::any_of(use.writes, [&](Value v) { return f_[v].code == Opcode::atomic; }))
    return false;
  for (Value each = statement_around(load); each != no_value; each = statement_around(each)) {
    if (company[each] != Uniform::group &&
        has_any_in(use.writes, each, regions_.close(regions_.parent(each))))
      return false;
    if (f_[each].is_loop() && company[each + 1] != Uniform::group &&
        has_any_in(use.writes, each, regions_.end(each)))
      return false;
  }
  return true;
}

// For independent items, this describes the reverse kernel, whose subgroups each stay in one row.
void Accesses::find_uniformity(const Recorder& r) {
  const ir::LaunchForm& form = r.kernel.module.form;
  ir::Function f = f_;
  for (ir::Parameter& each : f.parameters) each.is_uniform = true;
  for (Value v = 0; v < f.size() && !form.grouped; ++v) {
    if (f[v].code == Opcode::launch_id && !traits_.is_narrow &&
        std::cmp_less(f[v].index + 1, form.rank))
      f[v].code = Opcode::subgroup_id;
    if (f[v].is_access() && sources[v] == Source::log) f[v].code = Opcode::atomic;
  }
  const analysis::Uniformity uniformity(r.kernel.module, f);
  ir::PerValue<Uniform> entered(f, Uniform::group);
  for (Value v = 0; v < f.size(); ++v) {
    agreement[v] = uniformity.of(v);
    if (f[v].code == Opcode::break_)
      entered[regions_.loop_of(v)] = std::max(entered[regions_.loop_of(v)], uniformity.of(v));
    if (!f[v].opens_region()) continue;
    for (const Value arg : f[v].args) entered[v] = std::max(entered[v], uniformity.of(arg));
  }
  for (Value v = 0; v < f.size(); ++v) {
    const Value around = statement_around(v);
    company[v] = around == no_value ? Uniform::group : std::max(company[around], entered[around]);
  }
}

// A bounds check has to stay with its access.
void Accesses::find_homes(bool is_checked) {
  // The last operation that a value needs, among those that cannot be computed earlier.
  ir::PerValue<Value> latest(f_, no_value);
  for (Value v = 0; v < f_.size(); ++v) {
    const Op& op = f_[v];
    homes[v] = v;
    if ((op.category() != ir::Category::value || op.code == Opcode::result) &&
        op.category() != ir::Category::position)
      latest[v] = v;
    for (const Value arg : op.args) latest[v] = std::max(latest[v], latest[arg]);
    if (op.code != Opcode::load || !is_visible(v) || is_checked) continue;
    const bool is_written = is_written_in(op.args[0], 0, f_.size());
    for (Value each = statement_around(v); each != no_value && latest[op.args[1]] < each;
         each = statement_around(each)) {
      const Value end = regions_.end(each);
      if (is_written && (has_any_in(barriers_, each, end) || is_written_in(op.args[0], each, end)))
        break;
      homes[v] = each;
    }
  }
}

}  // namespace knap::library::tape
