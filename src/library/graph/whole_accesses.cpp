#include "library/graph/whole_accesses.hpp"

#include "library/graph/reader.hpp"
#include "runtime/memory/memory.hpp"

namespace knap::library {
namespace {

struct HalvesNode final : Node<HalvesNode> {
  static constexpr NodeKind properties{.name = "halves", .is_elementwise = true};

  Elements read(NodeReader& reader) const override {
    Elements elements = reader.read(*inputs[0]);
    for (Element& each : elements) {
      const Var<uint64_t> word = as<uint64_t>(each.value[0]);
      each.value = {
          detail::reinterpret(cast<uint32_t>(word).knap_ref(), layout->fields[0].type),
          detail::reinterpret(cast<uint32_t>(word >> 32).knap_ref(), layout->fields[1].type)};
    }
    return elements;
  }

  void write(const KernelPlan& plan, const Position& position,
             const Scalars& value) const override {
    const auto half = [&](size_t i) {
      return cast<uint64_t>(as<uint32_t>(
          detail::reinterpret(detail::copy(value[i], layout->fields[i].type), Scalar::u32)));
    };
    const Var<uint64_t> low = half(0);
    inputs[0]->write(plan, position, detail::scalars_of(low | half(1) << 32));
  }
};

bool is_aligned_pair(const ArrayNode& span) {
  const std::vector<detail::Field>& fields = span.layout->fields;
  const auto is_half = [&](size_t i) {
    return ir::size_of(fields[i].type) == 4 && std::cmp_equal(fields[i].offset, 4 * i);
  };
  return span.layout->size == 8 && fields.size() == 2 && is_half(0) && is_half(1) &&
         detail::address_of(span.span) % 8 == 0;
}

HostArray rewritten(const HostArray& a, std::map<const ArrayNode*, HostArray>& done) {
  if (a->widest_element < 8) return a;
  HostArray& known = done[a.get()];
  if (known != nullptr) return known;
  if (a->kind().is_memory) {
    if (!is_aligned_pair(*a)) return known = a;
    const HostArray words = span_of(a->span, detail::layout_of<uint64_t>(), a->is_writable);
    return known = finished(new_node<HalvesNode>(*a->layout, extents_of(a), {words}), {});
  }
  const std::shared_ptr<ArrayNode> node = a->clone();
  for (HostArray& input : node->inputs) input = rewritten(input, done);
  return known = node;
}

}  // namespace

HostArray with_whole_accesses(const ArrayCall& call, const HostArray& a) {
  std::map<const ArrayNode*, HostArray> done;
  return call.is_on_gpu() ? rewritten(a, done) : a;
}

}  // namespace knap::library
