#include "ir/fingerprint.hpp"

#include <ranges>

#include "ir/hash.hpp"
#include "ir/print.hpp"
#include "ir/regions.hpp"

namespace knap::ir {
namespace {

class Digest {
 public:
  template <class... Numbers>
  void numbers(Numbers... each) {
    const std::array words{static_cast<uint64_t>(each)...};
    bytes_.append(reinterpret_cast<const char*>(words.data()), sizeof(words));
  }
  void add(Hash hash) { numbers(hash.low, hash.high); }
  void add(std::string_view text) {
    numbers(text.size());
    bytes_ += text;
  }

  /// Returns the hash and resets the digest.
  Hash take() {
    const Hash hash = hash_of_bytes(bytes_);
    bytes_.clear();
    return hash;
  }

 private:
  std::string bytes_;
};

// Stored fingerprints hold these enumerators by number.
template <class Enum>
constexpr bool are_numbered(std::initializer_list<Enum> in_order) {
  return std::ranges::equal(in_order, std::views::iota(size_t{0}, in_order.size()), {},
                            [](Enum each) { return static_cast<size_t>(each); });
}
static_assert(are_numbered({Scope::subgroup, Scope::workgroup, Scope::device}));
static_assert(are_numbered({Math::precise, Math::fast, Math::reproducible}));
static_assert(are_numbered({std::memory_order_relaxed, std::memory_order_consume,
                            std::memory_order_acquire, std::memory_order_release,
                            std::memory_order_acq_rel, std::memory_order_seq_cst}));

void add_without_inputs(Digest& digest, const Op& op, const Module& module,
                        const std::vector<Hash>& callees) {
  for (const std::string_view name : {name_of(op.code), name_of(op.type), name_of(op.space)})
    digest.add(name);
  digest.numbers(op.downward, op.pure, op.managed, op.scope, op.order, op.bits, op.args.size(),
                 op.guard != no_value);
  static const Op defaults;
  for_each_attribute(
      [&](std::string_view name, Fingerprinted how, auto value, auto by_default) {
        if (how != Fingerprinted::if_set || value == by_default) return;
        digest.add(name);
        digest.numbers(value);
      },
      op, defaults);
  if (op.code == Opcode::compute) return digest.add(name_of(op.operation));
  if (op.code == Opcode::atomic) return digest.add(name_of(op.atomic));
  if (op.code == Opcode::shuffle) return digest.add(name_of(op.shuffle));
  switch (info_of(op.code).immediate) {
    case Immediate::intrinsic: return digest.add(name_of(op.intrinsic()));
    case Immediate::tile_op: return digest.add(name_of(op.tile_op()));
    case Immediate::function: return digest.add(callees[op.index]);
    case Immediate::text: return digest.add(module.texts[op.index]);
    case Immediate::none:
    case Immediate::number: return digest.numbers(op.index);
  }
}

Hash of_function(const Function& function, const Module& module, const std::vector<Hash>& callees) {
  Digest digest;
  for (const Parameter& p : function.parameters) {
    digest.add(name_of(p.type));
    digest.numbers(p.role, p.writable, p.word, p.element_size);
  }
  Hash effects = digest.take();
  const Regions regions(function);
  PerValue<Hash> values(function);
  for (Value v = 0; v < function.size(); ++v) {
    Op op = function[v];
    if (trip_count_form_of(op))
      op.args.truncate(plain_for_operands);  // the `TripCountForm` operands are redundant
    if (op.implicit) {
      if (op.is_loop()) v = regions.end(v);
      continue;
    }
    const bool only_computes = op.is_pure() || (op.code == Opcode::call && op.pure);
    add_without_inputs(digest, op, module, callees);
    for_each_input(op, [&](Value input) { digest.add(values[input]); });
    if (!only_computes) digest.add(effects);
    values[v] = digest.take();
    if (!only_computes && op.code != Opcode::load && op.code != Opcode::get) effects = values[v];
  }
  return effects;
}

}  // namespace

Hash fingerprint(const Module& module) {
  std::vector<Hash> functions;
  functions.reserve(module.functions.size());
  for (const Function& each : module.functions)
    functions.push_back(of_function(each, module, functions));
  const auto& [grouped, rank, size] = module.form;
  Digest digest;
  digest.numbers(grouped, rank, size[0], size[1], size[2], module.math, module.max_registers,
                 module.checked);
  digest.add(module.name());
  digest.add(functions.back());
  for (const Text each : module.declarations) digest.add(module.texts[each]);
  return digest.take();
}

}  // namespace knap::ir
