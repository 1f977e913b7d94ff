// Reading and writing a whole array's elements, inside a kernel.
#include "library/plan.hpp"
#include "library/unlisted.hpp"
#include "trace/recorder.hpp"
#include "trace/views.hpp"

namespace knap::library {

/// Reads nodes at one set of positions, each only once.
class Array::Reader {
 public:
  using Elements = std::vector<Element>;

  Reader(const Plan& plan, bool is_output, std::vector<Position> positions)
      : plan_(plan), is_output_(is_output), positions_(std::move(positions)) {}

  const Elements& read(const ArrayNode& node) {
    const auto known = done_.find(&node);
    return known != done_.end() ? known->second : done_[&node] = compute(node);
  }

  static Position unflattened(const Plan& plan, const ArrayNode& node, bool is_output,
                              const Position& flat) {
    const size_t extents = plan.first_argument_of(node, is_output);
    Position position(static_cast<size_t>(node.inputs[0]->window.rank), flat[0]);
    for (size_t d = position.size() - 1; d > 0; --d) {
      const Index rest = as<int64_t>(position[d]);
      position[d - 1] = (rest / plan.size_at(extents + d - 1)).knap_place();
      position[d] = (rest % plan.size_at(extents + d - 1)).knap_place();
    }
    return position;
  }

 private:
  using Kind = ArrayNode::Kind;

  Elements elsewhere(const ArrayNode& node, std::vector<Position> positions) const {
    return Reader(plan_, is_output_, std::move(positions)).read(node);
  }

  /// `work` must not see an element that has been dropped, unless that is harmless.
  template <class Work>
  static Any if_kept(const Element& element, bool is_harmless, const Layout& layout, Work work) {
    if (!element.is_kept || is_harmless) return work();
    Any result = detail::constants(layout, nullptr);
    if_(as<bool>(*element.is_kept), [&] { detail::assign_each(result, work()); });
    return result;
  }

  Elements side_by_side(const ArrayNode& node) {
    Elements all(positions_.size());
    for (const HostArray& input : node.inputs) {
      const Elements& part = read(*input);
      const bool takes_all = node.keeps_unlisted || node.kind == Kind::filter;
      for (size_t i = 0; i < all.size(); ++i) {
        const Any& value = part[i].value;
        all[i] = {
            detail::joined({all[i].value, takes_all ? value : listed_part(value, *input->layout)}),
            part[i].is_kept};
      }
    }
    return all;
  }

  Element from_either(const ArrayNode& node, const Var<bool>& is_first, const Index& in_first,
                      const Index& in_second) const {
    Element element{detail::constants(*node.layout, nullptr)};
    if (node.is_sparse) element.is_kept = detail::place_of(true);
    const auto take = [&](const HostArray& input, const Index& i) {
      const Element found = elsewhere(*input, {{i.knap_place()}})[0];
      detail::assign_each(element.value, conformed(found.value, *input->layout, *node.layout));
      if (found.is_kept && element.is_kept) detail::assign(*element.is_kept, *found.is_kept);
    };
    if_(is_first, [&] { take(node.inputs[0], in_first); }).else_([&] {
      take(node.inputs[1], in_second);
    });
    return element;
  }

  Element at(const ArrayNode& node, size_t arguments, const Position& position) const {
    const Index i = as<int64_t>(position[0]);
    switch (node.kind) {
      case Kind::span:
        return {detail::copy(detail::element(plan_.arguments_[arguments].view, position))};
      case Kind::generate:
        return {node.lambda == nullptr ? position
                                       : plan_.call_lambda(*node.lambda, arguments, position)};
      case Kind::concat:
        return from_either(node, i < plan_.size_at(arguments), i, i - plan_.size_at(arguments));
      default: return from_either(node, (i & 1) == 0, i >> 1, i >> 1);
    }
  }

  Position moved(const ArrayNode& node, size_t arguments, Position position) const {
    if (node.kind == Kind::flatten) return unflattened(plan_, node, is_output_, position);
    const Index step = std::abs(node.step) == 1 ? Index(node.step) : plan_.size_at(arguments + 1);
    position[0] = (plan_.size_at(arguments) + as<int64_t>(position[0]) * step).knap_place();
    return position;
  }

  Element changed(const ArrayNode& node, size_t arguments, const Element& given) const {
    if (node.kind == Kind::regroup)
      return {converted(given.value, *node.layout, node.first), given.is_kept};
    if (node.kind == Kind::gather) {
      if (node.inputs[0]->size() == 0)
        return {detail::constants(*node.layout, nullptr), given.is_kept};
      return {if_kept(given, false, *node.layout,
                      [&] {
                        return elsewhere(*node.inputs[0],
                                         {{detail::copy(given.value[0], Scalar::i64)}})[0]
                            .value;
                      }),
              given.is_kept};
    }
    const bool filters = node.kind == Kind::filter;
    const Any result = if_kept(
        given, node.lambda->is_harmless, filters ? detail::layout_of<bool>() : *node.layout, [&] {
          return plan_.call_lambda(*node.lambda, arguments,
                                   filters ? listed_part(given.value, *node.layout) : given.value);
        });
    if (!filters) return {result, given.is_kept};
    return {given.value, detail::apply(Operation::bit_and, Scalar::boolean,
                                       {result[0], given.is_kept.value_or(result[0])})};
  }

  /// Reports an index that is out of range, and puts 0 in its place. One test serves all positions.
  static void check_indices(Elements& indices, const Index& size, Here where) {
    Var<bool> are_in_range = true;
    Index bad_index;
    for (auto& [value, is_kept] : indices) {
      const Index i = as<int64_t>(detail::copy(value[0], Scalar::i64));
      const Var<bool> is_inside = cast<uint64_t>(i) < cast<uint64_t>(size);
      const Var<bool> passes = is_kept ? select(as<bool>(*is_kept), is_inside, true) : is_inside;
      are_in_range = select(passes, are_in_range, false);
      bad_index = select(passes, bad_index, i);
      value = detail::places_of(select(is_inside, i, 0));
    }
    trace::Recorder& r = trace::Recorder::current();
    const Here outer = std::exchange(r.kernel.location, where);
    r.require(r.read(are_in_range.knap_place()),
              "gather has the index {}, which is out of range for a size of {}",
              {r.read(bad_index.knap_place()), r.read(size.knap_place())});
    r.kernel.location = outer;
  }

  Elements with_flags(const ArrayNode& mask) {
    Elements elements = read(*mask.inputs[0]);
    const Elements& flags = read(*mask.inputs[1]);
    for (size_t i = 0; i < elements.size(); ++i) elements[i].is_kept = flags[i].value[0];
    return elements;
  }

  Elements compute(const ArrayNode& node) {
    if (node.kind == Kind::mask) return with_flags(node);
    const size_t arguments = plan_.first_argument_of(node, is_output_);
    Elements elements;
    if (node.kind == Kind::slice || node.kind == Kind::flatten) {
      std::vector<Position> there;
      for (const Position& each : positions_) there.push_back(moved(node, arguments, each));
      return elsewhere(*node.inputs[0], std::move(there));
    }
    if (node.inputs.empty() || node.kind == Kind::concat || node.kind == Kind::interleave) {
      for (const Position& each : positions_) elements.push_back(at(node, arguments, each));
      return elements;
    }
    elements = node.kind == Kind::gather ? read(*node.inputs[1]) : side_by_side(node);
    if (node.location) check_indices(elements, plan_.size_at(arguments), *node.location);
    for (Element& each : elements) each = changed(node, arguments, each);
    return elements;
  }

  const Plan& plan_;
  bool is_output_;
  std::vector<Position> positions_;
  std::map<const ArrayNode*, Elements> done_;
};

std::vector<Array::Element> Array::read(const std::vector<Position>& positions) const {
  return Reader(plan_, is_output_, positions).read(node_);
}

void Array::prefetch(const Index& i, int bytes_ahead) const {
  using Kind = ArrayNode::Kind;
  const ArrayNode* node = &node_;
  while (node->inputs.size() == 1 && (node->kind == Kind::transform ||
                                      node->kind == Kind::regroup || node->kind == Kind::filter))
    node = node->inputs[0].get();
  const bool is_zip = node->kind == Kind::transform || node->kind == Kind::regroup;
  for (const HostArray& input : node->inputs) {
    if (is_zip && input->kind == Kind::span)
      Array(plan_, *input, is_output_).prefetch(i, bytes_ahead);
  }
  if (node->kind != Kind::span || node->window.rank != 1) return;
  const detail::ViewId whole = plan_.arguments_[plan_.first_argument_of(*node, is_output_)].view;
  trace::prefetch(detail::tile_view(whole, std::array{i.knap_place()},
                                    std::array{detail::place_of(int64_t{1})}),
                  bytes_ahead, is_output_);
}

Any Array::element(detail::IndexArgument i) const {
  return detail::element(plan_.arguments_[plan_.first_argument_of(node_, is_output_)].view,
                         std::span(&i.place, 1));
}

void Array::write(const Position& position, const Any& value) const {
  if (node_.kind == ArrayNode::Kind::span) {
    return detail::assign_each(
        detail::element(plan_.arguments_[plan_.first_argument_of(node_, true)].view, position),
        value);
  }
  const Position there = node_.kind == ArrayNode::Kind::flatten
                             ? Reader::unflattened(plan_, node_, true, position)
                             : position;
  auto rest = value.begin();
  for (const HostArray& part : node_.inputs) {
    const auto first = std::exchange(rest, rest + std::ssize(part->layout->fields));
    Array(plan_, *part, true).write(there, {first, rest});
  }
}

}  // namespace knap::library
