#include "library/graph/formula.hpp"

#include "library/graph/reader.hpp"

namespace knap::library {
namespace {

struct FormulaNode final : Node<FormulaNode> {
  static constexpr NodeKind properties{.name = "formula", .keeps_all_elements = true};

  void add_to(KernelPlan& plan, bool /*is_output*/) const override {
    plan.add_to_key({std::bit_cast<uint64_t>(body), sizes.size()});
    for (const int each : constants) plan.add_to_key({static_cast<uint64_t>(each)});
    for (const int64_t each : sizes) plan.add_size(each);
  }

  Elements read(NodeReader& reader) const override {
    Elements elements;
    for (size_t i = 0; i < reader.positions.size(); ++i)
      elements.push_back({converted(body(Formula(*this, constants, reader, i)), *layout)});
    return elements;
  }

  std::optional<int> fastest_along(const ArrayNode& /*input*/) const override {
    return std::nullopt;
  }

  Scalars (*body)(const Formula&) = nullptr;
  std::vector<int64_t> sizes;
  std::vector<int> constants;
};

}  // namespace

HostArray formula_array(const ArrayCall& call, const Layout& layout, const Extents& shape,
                        Scalars (*body)(const Formula&), FormulaParts parts) {
  const auto node = new_node<FormulaNode>(layout, shape, std::move(parts.inputs));
  node->body = body;
  node->sizes = std::move(parts.sizes);
  node->constants = std::move(parts.constants);
  node->lambda = std::move(parts.lambda);
  node->device = call.device;
  finished(node, call.options);
  // A formula is made for a call that is under way, so nothing would store it any more.
  node->is_cut = node->needs_storing = false;
  constexpr int64_t usual_cost = 12;
  node->cost += usual_cost;
  return node;
}

Index Formula::index(int dimension) const {
  return as_index({reader_.positions[number_][dimension]});
}

const Element& Formula::own(size_t input) const {
  return reader_.read(*node_.inputs[input])[number_];
}

Scalars Formula::load(size_t input, const Position& position) const {
  return reader_.read_at(*node_.inputs[input], {position})[0].value;
}

Index Formula::size(size_t n) const {
  return reader_.arguments_of(node_).size(
      n + (node_.lambda != nullptr ? node_.lambda->captures.size() : 0));
}

Apply Formula::lambda() const {
  return [this](const Scalars& given) {
    return reader_.arguments_of(node_).call(*node_.lambda, given);
  };
}

}  // namespace knap::library
