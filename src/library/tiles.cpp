#include "library/tiles.hpp"

namespace knap::library {

Tiling Tiling::of(const Call& call, const HostArray& in, int64_t stored_bytes, int items,
                  int per_item) {
  constexpr int64_t most_operations = 6000;
  const Target& target = call.target();
  const auto most = static_cast<int>(
      std::clamp<int64_t>(most_operations / (in->cost + 1), 1, std::max(per_item, 1)));
  const auto widest = static_cast<uint64_t>(std::max({in->widest_element, stored_bytes}));
  const int neighbours = call.is_on_gpu()
                             ? std::clamp<int>(passes::wide_bytes / std::bit_ceil(widest), 1,
                                               std::bit_floor<unsigned>(most))
                             : 1;
  const int lanes = target.subgroup_size;
  return {lanes, std::max(std::min(items, target.max_group_size) / lanes, 1), most / neighbours,
          neighbours};
}

std::vector<Var<int>> Tiling::offsets() const {
  const Var<int> first = subgroup::id() * run() + subgroup::lane() * neighbours;
  std::vector<Var<int>> all;
  for (int k = 0; k < per_item(); ++k)
    all.emplace_back(first + (k / neighbours * lanes * neighbours + k % neighbours));
  return all;
}

void with_tile(const Array& in, const Tiling& tiling, const Index& first, const Index& end,
               const std::function<void(const Elements&)>& use) {
  std::vector<Array::Position> positions;
  if_(first + tiling.size() <= end, [&] {
    for (const Var<int>& offset : tiling.offsets())
      positions.push_back({(first + offset).knap_place()});
    use(in.read(std::exchange(positions, {})));
  }).else_([&] {
    const Var<int> last = cast<int>(end - first) - 1;
    const std::vector<Var<int>> offsets = tiling.offsets();
    for (const Var<int>& offset : offsets)
      positions.push_back({(first + min(offset, last)).knap_place()});
    Elements elements = in.read(positions);
    for (size_t k = 0; k < elements.size(); ++k) {
      const Place is_inside = (offsets[k] <= last).knap_place();
      elements[k].is_kept = detail::apply(Operation::bit_and, Scalar::boolean,
                                          {is_inside, elements[k].is_kept.value_or(is_inside)});
    }
    use(elements);
  });
}

Elements read_tile(const Array& in, const Tiling& tiling, const Index& first, const Index& end) {
  Elements variables(static_cast<size_t>(tiling.per_item()));
  for (Array::Element& each : variables)
    each = {detail::constants(in.layout(), nullptr), detail::place_of(true)};
  with_tile(in, tiling, first, end, [&](const Elements& read) {
    for (size_t k = 0; k < read.size(); ++k) {
      detail::assign_each(variables[k].value, read[k].value);
      if (const auto& [from, to] = std::tie(read[k].is_kept, variables[k].is_kept); from && to)
        detail::assign(*to, *from);
    }
  });
  return variables;
}

void write_tile(const Array& out, const Tiling& tiling, const Index& first, const Index& end,
                const std::vector<Any>& values) {
  const std::vector<Var<int>> offsets = tiling.offsets();
  if_(first + tiling.size() <= end, [&] {
    for (size_t k = 0; k < values.size(); ++k) out.store(first + offsets[k], values[k]);
  }).else_([&] {
    const Var<int> count = cast<int>(end - first);
    for (size_t k = 0; k < values.size(); ++k)
      if_(offsets[k] < count, [&] { out.store(first + offsets[k], values[k]); });
  });
}

int register_bytes(const Layout& layout) {
  int bytes = 0;
  for (const detail::Field& field : layout.fields) bytes += std::max(ir::size_of(field.type), 4);
  return bytes;
}

}  // namespace knap::library
