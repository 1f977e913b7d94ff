#include "library/graph/epilogue.hpp"

#include <set>

#include "library/graph/reader.hpp"

namespace knap::library {
namespace {

thread_local const Scalars* traced_sums = nullptr;

struct AccumulatorNode final : Node<AccumulatorNode> {
  static constexpr NodeKind properties{
      .name = "accumulator", .is_elementwise = true, .reshapes_through = true};

  Elements read(NodeReader& /*reader*/) const override {
    Elements elements;
    for (size_t i = 0; i < traced_sums->size(); i += layout->fields.size())
      elements.push_back({converted(*traced_sums, *layout, i)});
    return elements;
  }
};

bool can_be_in_epilogue(const ArrayNode& node) {
  return node.kind().is_elementwise && can_reshape_through(node) && !node.is_sparse;
}

/// Rebuilds the elementwise top of a graph, with `replacement` for the nodes that `matches`.
class Substitution {
 public:
  Substitution(std::function<bool(const HostArray&)> matches, HostArray replacement,
               SourceLocation here)
      : matches_(std::move(matches)), replacement_(std::move(replacement)), here_(here) {}

  HostArray operator()(const HostArray& a) {
    if (matches_(a)) return replacement_;
    if (!a->kind().is_elementwise) return a;
    HostArray& known = done_[a.get()];
    if (known != nullptr) return known;
    std::vector<HostArray> inputs;
    for (const HostArray& each : a->inputs) inputs.push_back((*this)(each));
    if (inputs == a->inputs) return known = a;
    known = a->with_inputs(std::move(inputs), here_);
    is_cut = is_cut || known->is_cut;
    return known;
  }

  bool is_cut = false;

 private:
  const std::function<bool(const HostArray&)> matches_;
  const HostArray replacement_;
  const SourceLocation here_;
  std::map<const ArrayNode*, HostArray> done_;
};

/// Finds the nodes that have an epilogue, and whether only elementwise steps lead to each.
void find_hosts(const HostArray& a, bool is_direct, std::set<std::pair<HostArray, bool>>& seen,
                std::vector<HostArray>& direct) {
  if (!a->needs_storing || !seen.emplace(a, is_direct).second) return;
  if (a->kind().has_epilogue && is_direct) direct.push_back(a);
  for (const HostArray& each : a->inputs)
    find_hosts(each, is_direct && can_be_in_epilogue(*a), seen, direct);
}

}  // namespace

HostArray accumulator_array(const Layout& layout, const Extents& shape, SourceLocation here) {
  return finished(new_node<AccumulatorNode>(layout, shape), here);
}

bool is_accumulator(const HostArray& epilogue) {
  return &epilogue->kind() == &AccumulatorNode::properties;
}

HostArray with_fused_epilogue(const HostArray& a, SourceLocation here) {
  if (!can_be_in_epilogue(*a)) return a;
  std::set<std::pair<HostArray, bool>> seen;
  std::vector<HostArray> direct;
  find_hosts(a, true, seen, direct);
  // One that something else reads is stored anyway.
  std::erase_if(direct, [&](const HostArray& each) {
    return seen.contains({each, false}) || !can_store(each->kind(), *a->layout);
  });
  if (direct.empty()) return a;

  const HostArray& host = direct[0];
  Substitution substitute([&](const HostArray& each) { return each == host; }, host->inputs.back(),
                          here);
  const std::shared_ptr<ArrayNode> fused = host->clone();
  fused->inputs.back() = substitute(a);
  fused->layout = a->layout;
  return substitute.is_cut ? a : finished(fused, here);
}

HostArray epilogue_of(const HostArray& epilogue, const HostArray& sums, SourceLocation here) {
  return Substitution(is_accumulator, sums, here)(epilogue);
}

Scalars read_epilogue(const Array& epilogue, const std::vector<Position>& positions,
                      const Scalars& sums) {
  traced_sums = &sums;
  Scalars values;
  for (const Element& each : epilogue.read(positions))
    values.insert(values.end(), each.value.begin(), each.value.end());
  return values;
}

}  // namespace knap::library
