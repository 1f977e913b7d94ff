#include "passes/optimise/widen_accesses.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "analysis/lane_patterns.hpp"
#include "analysis/strides.hpp"
#include "ir/effects.hpp"

namespace knap::passes {
namespace {

/// Accesses in address order. They become one wide access at the position of `leader`.
struct AccessGroup {
  std::vector<Value> members;
  Value leader;
};

/// The numbers of scalars that may be joined, best first, and whether the first scalar's index must
/// be a multiple of that number.
struct Widths {
  std::vector<int> counts;
  bool is_aligned = true;
};

struct Rule {
  bool disjoint_parameters;
  /// Whether scalars of different types but the same size may be joined. A GPU compiler's
  /// type-based alias analysis would assume that such accesses never overlap.
  bool mixes_types;
  /// The widths for accesses like `access`, whose indices are `base` plus constants.
  std::function<Widths(const Op& access, Value base)> widths_for;
};

/// Gathers the accesses of each basic block into access groups. Loads move up to the first load of
/// their group and stores move down to the last, so a group ends at any operation that its accesses
/// may not cross.
class AccessGrouper {
 public:
  AccessGrouper(const Function& kernel, const Rule& rule) : kernel_(kernel), rule_(rule) {
    for (Value v = 0; v < kernel.size(); ++v) {
      const Op& op = kernel[v];
      if (op.code == Opcode::load || op.code == Opcode::store) {
        note(v, op);
      } else if (ir::may_change_memory(kernel, op) || op.is_control_flow()) {
        flush_all();
      }
    }
    flush_all();
  }

  std::vector<AccessGroup> groups;

 private:
  using Family = std::tuple<Value, Value, Scalar, Value>;  // array, base of the index, type, mask
  using ByOffset = std::map<int64_t, Value>;
  /// The ungrouped accesses of one alias class: loads of any family, or stores of a single family.
  struct Pending {
    Opcode code = Opcode::load;
    std::map<Family, ByOffset> families;
  };

  void note(Value v, const Op& op) {
    const Offset index = split_offset(kernel_, op.args[1]);
    const Scalar type = rule_.mixes_types ? ir::unsigned_of_size(ir::size_of(op.type)) : op.type;
    const Family family{op.args[0], index.base, type, op.guard};
    Pending& pending = pending_[alias_class(kernel_, op.args[0], rule_.disjoint_parameters)];
    const auto known = pending.families.find(family);
    const bool may_overlap =
        known == pending.families.end() || known->second.contains(index.constant);
    if (pending.code != op.code || (op.code == Opcode::store && may_overlap)) flush(pending);
    pending.code = op.code;
    pending.families[family].try_emplace(index.constant, v);
  }

  void flush_all() {
    for (auto& [alias, pending] : pending_) flush(pending);
    pending_.clear();
  }

  void flush(Pending& pending) {
    for (auto& [family, accesses] : pending.families) {
      const Op& first = kernel_[accesses.begin()->second];
      if (accesses.size() == 1 || kernel_[first.args[0]].space == ir::Space::local) continue;
      const Widths widths = rule_.widths_for(first, std::get<1>(family));
      for (const int count : widths.counts) take_runs(accesses, count, widths.is_aligned);
    }
    pending.families.clear();
  }

  void take_runs(ByOffset& accesses, int count, bool is_aligned) {
    for (auto first = accesses.begin(); first != accesses.end();) {
      AccessGroup group{};
      auto next = first;
      for (; next != accesses.end() && std::ssize(group.members) < count &&
             next->first == first->first + std::ssize(group.members);
           ++next) {
        group.members.push_back(next->second);
      }
      if ((is_aligned && first->first % count != 0) || std::ssize(group.members) < count) {
        ++first;
        continue;
      }
      const bool is_load = kernel_[group.members[0]].code == Opcode::load;
      group.leader = is_load ? std::ranges::min(group.members) : std::ranges::max(group.members);
      groups.push_back(std::move(group));
      first = accesses.erase(first, next);
    }
  }

  const Function& kernel_;
  const Rule& rule_;
  std::map<Value, Pending> pending_;
};

/// Emits a group as one wide access. Scalars under 32 bits are packed into words.
void emit(Rewriter& out, const AccessGroup& group) {
  using enum ScalarOp;
  Op wide = out.mapped(group.leader);
  const Scalar type = wide.type;
  const int per_word = std::max(1, 4 / ir::size_of(type));
  const int count = static_cast<int>(group.members.size());

  const Offset first = split_offset(out.source, out.source[group.members[0]].args[1]);
  const Scalar index_type = out.type_of(wide.args[1]);
  const Value base = first.base == no_value ? out.integer(index_type, 0) : out.map[first.base];
  const Value base_word =
      out.with_constant(shr, base, std::countr_zero(static_cast<unsigned>(per_word)));
  wide.args = {wide.args[0], out.with_constant(add, base_word, first.constant / per_word, true)};
  wide.name = 0;
  if (per_word > 1) wide.type = Scalar::u32;
  const auto shift = [&](int k) { return k % per_word * ir::bits_of(type); };
  const auto retyped = [&](Value value, Scalar to) {
    return out.type_of(value) == to ? value : out.bit_cast(value, to);
  };

  if (wide.code == Opcode::load) {
    wide.index = static_cast<uint32_t>(count / per_word);
    const Value loaded = out.add(wide);
    for (int k = 0; k < count; ++k) {
      Value word = loaded;
      if (wide.index > 1) {
        word = out.add({.code = Opcode::result,
                        .type = wide.type,
                        .index = static_cast<uint32_t>(k / per_word),
                        .args = {loaded}});
      }
      out.map[group.members[k]] = per_word == 1
                                      ? retyped(word, out.source[group.members[k]].type)
                                      : out.convert(out.with_constant(shr, word, shift(k)), type);
    }
    return;
  }
  for (int k = 0; k < count; ++k) {
    Value value = out.map[out.source[group.members[k]].args[2]];
    if (per_word > 1) {
      value = out.convert(out.convert(value, ir::unsigned_of_size(ir::size_of(type))), Scalar::u32);
      value = out.with_constant(shl, value, shift(k));
    }
    if (k % per_word == 0) {
      wide.args.push_back(retyped(value, wide.type));
    } else {
      wide.args.back() = out.binary(bit_or, wide.args.back(), value);
    }
  }
  out.add(std::move(wide));
}

Function widen(const Function& kernel, const Rule& rule) {
  const AccessGrouper grouper(kernel, rule);
  ir::PerValue<const AccessGroup*> group_of(kernel);
  for (const AccessGroup& group : grouper.groups) {
    for (const Value member : group.members) group_of[member] = &group;
  }
  Rewriter out(kernel);
  for (Value v = 0; v < kernel.size(); ++v) {
    if (group_of[v] == nullptr) {
      out.copy(v);
    } else if (group_of[v]->leader == v) {
      emit(out, *group_of[v]);
    }
  }
  return out.finish();
}

}  // namespace

Function widen_for_gpu(const Function& kernel, const Variant& variant, bool also_shared) {
  const RangeTable ranges = find_ranges(kernel);
  const auto widths_for = [&](const Op& access, Value base) {
    Widths widths;
    const Op& array = kernel[access.args[0]];
    if (!(array.space == ir::Space::global
              ? variant.aligned || variant.is_regular(kernel.view_number(array.index))
              : also_shared))
      return widths;
    const int zero_bits = base == no_value ? 4 : std::min(ranges[base].zero_bits, 4);
    const int size = ir::size_of(access.type);
    for (int count = std::min(wide_bytes / size, 1 << zero_bits); count > 1 && count * size >= 4;
         count /= 2)
      widths.counts.push_back(count);
    return widths;
  };
  return widen(kernel, {variant.disjoint, false, widths_for});
}

Function widen_for_cpu(const ir::Module& module, const Function& function, bool disjoint_parameters,
                       int lanes) {
  const auto strides = LanePatterns(module, function, find_ranges(function), lanes).strides;
  const auto widths_for = [&](const Op& access, Value) -> Widths {
    const Stride stride = strides[access.args[1]];
    const int size = ir::size_of(access.type);
    const int64_t step = std::abs(stride.value_or(0));
    if (size < 4 || stride == 0 || step == 1) return {};
    if (step == 2 || (stride == 3 && size == 4)) return {{static_cast<int>(step)}, false};
    Widths widths{size == 4 ? std::vector{4, 3, 2} : std::vector<int>{}, false};
    if (stride == lanes) widths.counts.insert(widths.counts.begin(), lanes);
    return widths;
  };
  return widen(function, {disjoint_parameters, true, widths_for});
}

}  // namespace knap::passes
